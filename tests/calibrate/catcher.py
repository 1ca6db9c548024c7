"""A small desktop game, in a window of its own. Space starts it, and it is lost after three seconds."""

import sys
import time
import tkinter

window = tkinter.Tk()
window.title(sys.argv[1])
window.geometry("320x200+60+80")
board = tkinter.Canvas(window, width=320, height=200, background="#123", highlightthickness=0)
board.pack()
state = {"frame": 0, "x": 150, "message": "Press Space to start"}


def on_key(event):
    if state["message"] and event.keysym == "space":
        state.update(frame=0, x=150, message="", began=time.monotonic())
    elif not state["message"]:
        state["x"] += {"Left": -8, "Right": 8}.get(event.keysym, 0)


def tick():
    if not state["message"]:
        state["frame"] = min(90, int(30 * (time.monotonic() - state["began"])))
        state["message"] = "Game over" if state["frame"] == 90 else ""
    board.delete("all")
    style = {"fill": "white", "font": ("DejaVu Sans", -22, "bold")}
    board.create_text(10, 20, text=f"Score: {state['frame'] // 18}", anchor="w", **style)
    board.create_text(160, 90, text=state["message"], **style)
    for x, y in ((state["x"], 180), (state["frame"] * 3, 130)):
        board.create_rectangle(x, y, x + 16, y + 10, fill="white")
    window.after(33, tick)


window.bind("<Key>", on_key)
tick()
window.mainloop()
