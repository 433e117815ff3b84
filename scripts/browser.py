#!/usr/bin/env python3
"""Has headless Chromium validate every kernel that a browser gets, and run the example page.

`scripts/backends/compilers.py` writes the kernels, and `examples/browser/build` builds the page.
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 300
CHROMIUM = [
    "chromium",
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--disable-background-networking",
    "--no-first-run",
    # Without it, a headless browser ends once the page has loaded.
    "--remote-debugging-port=0",
]
REPORTS: queue.Queue[list[str]] = queue.Queue()


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        REPORTS.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def browser_faults(kernels: dict[str, str], folder: Path) -> list[str]:
    site = shutil.copytree(ROOT / "examples/browser", folder / "site")
    shutil.copy(ROOT / "scripts/browser.html", site)
    (site / "kernels.json").write_text(json.dumps(kernels))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(site)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = f"http://127.0.0.1:{server.server_port}/browser.html"
    # Chromium refuses to run as root with its sandbox.
    flags = [f"--user-data-dir={folder}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    log = folder / "log"
    with log.open("w") as errors, subprocess.Popen([*CHROMIUM, *flags, page], stderr=errors) as run:
        try:
            return REPORTS.get(timeout=SECONDS)
        except queue.Empty:
            return [f"Chromium gave no answer in {SECONDS} s:", log.read_text()]
        finally:
            run.terminate()


def main() -> None:
    kernels = {path.name: path.read_text() for path in ROOT.glob("target/kernels/*-plain.wgsl")}
    if not kernels:
        sys.exit("there are no kernels: run `target/debug/upsweep kernels target/kernels`")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        faults = browser_faults(kernels, Path(folder))
    if faults:
        sys.exit("\n".join(faults))
    print(f"Chromium accepts {len(kernels)} kernels, and the example's results are right.")


if __name__ == "__main__":
    main()
