"""A window on the screen."""

import contextlib
import time
from typing import Any

import numpy as np
from PIL import Image


class NoDisplayError(OSError):
    pass


class Window:
    """Shows frames, no faster than `fps` a second, until it is closed."""

    def __init__(self, fps: float) -> None:
        try:
            import tkinter
        except ImportError:
            raise NoDisplayError("This Python has no tkinter, so it cannot open a window.") from None
        try:
            self._root = tkinter.Tk(className="netgames")
        except tkinter.TclError:
            raise NoDisplayError("There is no display to open a window on.") from None
        self._root.title("netgames")
        self._root.protocol("WM_DELETE_WINDOW", self.close)
        self._label = tkinter.Label(self._root, borderwidth=0)
        self._label.pack()
        self._interval = 1 / fps
        self._due = 0.0
        self.is_open = True
        self._photo: Any = None

    def show(self, frame: np.ndarray) -> None:
        from PIL import ImageTk

        if not self.is_open:
            return
        if self._photo is None:
            self._photo = ImageTk.PhotoImage(Image.fromarray(frame), master=self._root)
            self._label.configure(image=self._photo)
        else:
            self._photo.paste(Image.fromarray(frame))
        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + self._interval
        self._root.update()

    def wait(self) -> None:
        """Keep the last frame up until the user closes the window."""
        while self.is_open:
            self._root.update()
            time.sleep(self._interval)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._photo = None
            with contextlib.suppress(RuntimeError):  # raised when another thread closes it
                self._root.destroy()
