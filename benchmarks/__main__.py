"""python -m benchmarks [cold] [desk] [kinds] [bars] [networks] [reading]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import interfaces

for name in sys.argv[1:] or ["cold", "desk", "kinds", "bars", "networks", "reading"]:
    if name in ("networks", "reading"):
        print(f"\n### {name.capitalize()}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
    else:
        with tempfile.TemporaryDirectory() as folder:
            getattr(interfaces, name)(Path(folder))
