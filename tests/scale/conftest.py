import pathlib
import sys

sys.path[:0] = [str(pathlib.Path(__file__).parent.parent / folder)
                for folder in ("postproc", "report", "gpu", "probes")]
