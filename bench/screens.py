#!/usr/bin/env python3
"""Makes screenshots and 60-frame clips of 1920x1080, by having Chromium render our own files.

It needs chromium, ffmpeg, and `pip install markdown pillow pygments`.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import markdown
from PIL import Image, ImageDraw, ImageOps
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import RustLexer

ROOT = Path(__file__).resolve().parent.parent
WIDTH, HEIGHT, FRAMES = 1920, 1080, 60
SIDEBAR = 300
FONTS = """<fontconfig><include>/etc/fonts/fonts.conf</include>
<match><edit name="rgba" mode="assign"><const>{}</const></edit></match></fontconfig>"""
STYLE = """
body { margin: 0; font: 16px/1.5 sans-serif; color: #1f2328; overflow: hidden }
h1, h2 { border-bottom: 1px solid #d1d9e0 } a { color: #0969da } code { background: #eff1f3 }
table { border-collapse: collapse } td, th { border: 1px solid #d1d9e0; padding: 4px 12px }
tr:nth-child(2n) { background: #f6f8fa } pre { margin: 0; font: 13px/19px monospace }
nav { position: absolute; width: 260px; height: 100vh; padding: 20px; background: #f0f2f5 }
main { margin: 0 60px 0 360px }
section { position: absolute; overflow: hidden; background: white; border-radius: 8px;
    border-top: 30px solid #dcdfe4; box-shadow: 0 8px 30px #0008 }
"""


def page(name: str) -> str:
    text = (ROOT / name).read_text()
    return str(markdown.markdown(text, extensions=["tables", "fenced_code"]))


def code(name: str, style: str) -> str:
    formatter = HtmlFormatter(style=style, noclasses=True, linenos="inline")
    return str(highlight((ROOT / "crates" / name).read_text(), RustLexer(), formatter))


def window(x: int, y: int, width: int, height: int, content: str) -> str:
    place = f"left: {x}px; top: {y}px; width: {width}px; height: {height}px"
    return f'<section style="{place}">{content}</section>'


def render(body: str, *, height: int = HEIGHT, scale: int = 1, lcd: bool = False) -> Image.Image:
    """With `lcd`, text is smoothed in each of red, green and blue, as Windows does."""
    with tempfile.TemporaryDirectory() as folder:
        html, png = Path(folder, "page.html"), Path(folder, "page.png")
        html.write_text(f"<meta charset=utf-8><style>{STYLE}</style>{body}")
        # The window is taller than its page.
        size = f"--window-size={WIDTH // scale},{height // scale + 200}"
        flags = [size, f"--force-device-scale-factor={scale}", f"--screenshot={png}"]
        fonts = Path(folder, "fonts.conf")
        fonts.write_text(FONTS.format("rgb" if lcd else "none"))
        command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
        settings = {**os.environ, "FONTCONFIG_FILE": str(fonts)}
        subprocess.run([*command, *flags, html], env=settings, check=True, capture_output=True)
        return Image.open(png).convert("RGB").crop((0, 0, WIDTH, height))


def manual(*names: str) -> str:
    links = "".join(f"<a>{path.name}</a><br>" for path in sorted(ROOT.glob("docs/*.md")))
    return f"<nav>{links}</nav><main>{''.join(map(page, names))}</main>"


def editor() -> str:
    files = ["upsweep/src/types/element.rs", "upsweep/src/runtime/chunks.rs"]
    panes = "".join(f'<div style="width: 50%">{code(name, "monokai")}</div>' for name in files)
    return f'<div style="display: flex; color: #f8f8f2">{panes}</div>'


def desktop() -> str:
    ground = '<div style="height: 100vh; background: linear-gradient(130deg, #1b3a6b, #b5526d)">'
    text = window(60, 50, 1000, 820, f'<div style="margin: 20px">{page("docs/results.md")}</div>')
    source = window(960, 330, 890, 660, code("upsweep/src/runtime/device.rs", "default"))
    return f"{ground}</div>{text}{source}"


def typing(screen: Image.Image) -> Iterator[Image.Image]:
    """A line of the desktop's code appears, a letter in three frames, while a pointer moves."""
    for number in range(FRAMES):
        frame = screen.copy()
        draw = ImageDraw.Draw(frame)
        caret = 1010 + 8 * (number // 3)
        draw.rectangle((caret, 360, 1840, 378), "#f8f8f8")
        draw.line((caret, 361, caret, 377), "black")
        x, y = 300 + 13 * number, 700 - 5 * number
        arrow = [(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)]
        draw.polygon([(x + across, y + down) for across, down in arrow], "black", "white")
        yield frame


def scrolling(tall: Image.Image, tops: Iterable[int]) -> Iterator[Image.Image]:
    for top in tops:
        frame = tall.crop((0, top, WIDTH, top + HEIGHT))
        frame.paste(tall.crop((0, 0, SIDEBAR, HEIGHT)))
        yield frame


def panning(photograph: Image.Image) -> Iterator[Image.Image]:
    """The view moves by fractions of a pixel, and zooms a little."""
    photograph = ImageOps.fit(photograph, (photograph.width, photograph.width * HEIGHT // WIDTH))
    for number in range(FRAMES):
        width = photograph.width * (0.86 - 0.0002 * number)
        x, y = photograph.width * 0.0021 * number, photograph.height * 0.0007 * number
        view = (x, y, x + width, y + width * HEIGHT / WIDTH)
        yield photograph.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS, view)


def save_clip(frames: Iterable[Image.Image], path: Path) -> None:
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", "60"]
    command = ["ffmpeg", "-v", "error", "-y", *source, "-i", "-", "-pix_fmt", "yuv420p", str(path)]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photograph", type=Path, help="to make a camera's pan of")
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    tall = render(manual("docs/limits.md", "docs/files.md", "docs/images.md"), height=3 * HEIGHT)
    screens = {
        "manual": tall.crop((0, 0, WIDTH, HEIGHT)),
        "manual-lcd": render(manual("docs/engines.md"), lcd=True),
        "manual-2x": render(manual("README.md"), scale=2),
        "editor": render(editor()),
        "desktop": render(desktop()),
    }
    for name, screen in screens.items():
        screen.save(folder / f"{name}.png")
    save_clip(typing(screens["desktop"]), folder / "typing.y4m")
    save_clip(scrolling(tall, range(0, 7 * FRAMES, 7)), folder / "scrolling-down.y4m")
    save_clip(scrolling(tall, range(30 * FRAMES, 0, -30)), folder / "scrolling-up.y4m")
    if arguments.photograph:
        save_clip(panning(Image.open(arguments.photograph).convert("RGB")), folder / "pan.y4m")


if __name__ == "__main__":
    main()
