"""Fills the present folder with images of every kind, and with what Pillow makes of each."""

from pathlib import Path

import numpy as np
from PIL import Image

rows, columns = np.mgrid[:90, :120]
colours = Image.fromarray(np.stack([2 * rows, 2 * columns, rows + columns], -1).astype(np.uint8))
for folder in ("data/cat", "data/dög 2/nested", "expected"):
    Path(folder).mkdir(parents=True)
for name, image, options in [
    ("cat/rgb.jpg", colours, {}),
    ("cat/progressive.JPEG", colours, {"progressive": True}),
    ("cat/grey.jpg", colours.convert("L"), {}),
    ("cat/cmyk.jpg", colours.convert("CMYK"), {}),
    ("cat/tiny.jpg", colours.resize((1, 1)), {}),
    ("cat/really_png.jpg", colours, {"format": "PNG"}),
    ("dög 2/nested/alpha.png", Image.merge("RGBA", [*colours.split(), colours.split()[0]]), {}),
    ("dög 2/palette.png", colours.convert("P"), {}),
    ("dög 2/thin.png", colours.convert("L").resize((1, 300)), {}),
]:
    image.save(Path("data", name), **options)
    Path("expected", Path(name).name).write_bytes(
        Image.open(f"data/{name}").convert("RGB").tobytes()
    )
Path("data/cat/cut.jpg").write_bytes(Path("data/cat/rgb.jpg").read_bytes()[:700])
Path("data/cat/empty.png").touch()
Path("data/cat/notes.txt").write_text("not an image")
