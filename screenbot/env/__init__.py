"""One loop for playing, training, recording and replaying: press, look, read."""
