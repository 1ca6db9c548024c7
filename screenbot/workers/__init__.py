"""Who plays a trainer's episodes: this process, processes beside it, or a cluster."""
