"""Damages a specimen in seeded ways and opens it. It runs as a program, so that a crash or a hang can be told."""

import io
import sys
import traceback
import warnings
import zipfile
from pathlib import Path
from random import Random

from logic.io.errors import UserError

LOADS, REFUSED, TRACEBACK = "loads", "refused", "traceback"
_ODD_BYTES = b'\x00\xff\x7f\x80-9e.,"[{\n'


def damage(data: bytes, random: Random) -> bytes:
    """A third are cut off. Half of the other zips are damaged inside, where their checksums would hide it."""
    if random.random() < 1 / 3:
        return data[: random.randrange(len(data) or 1)]
    if data.startswith(b"PK") and random.random() < 0.5:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
            names = old.namelist()
            chosen = random.choices(names, [len(names) if name.endswith(".json") else 1 for name in names])[0]
            for name in names:
                new.writestr(name, damage(old.read(name), random) if name == chosen else old.read(name))
        return file.getvalue()
    damaged, digits = bytearray(data or b"\0"), [at for at, byte in enumerate(data[:1_000_000]) if 48 <= byte <= 57]
    for _ in range(random.choice([1, 1, 2, 8])):
        # Headers and directories lie at the ends, and a changed digit leaves a text's syntax whole.
        at = random.choice([random.randrange(len(damaged)), random.randrange(256), -1 - random.randrange(256)]) % len(
            damaged
        )
        if digits and random.random() < 0.3:
            damaged[random.choice(digits)] = random.choice(b"0123456789-")
        else:
            damaged[at] = random.choice(
                [random.randrange(256), random.choice(_ODD_BYTES), damaged[at] ^ 1 << random.randrange(8)]
            )
    return bytes(damaged)


def try_damaged_copies(kind: str, folder: Path, first: int, count: int) -> None:
    from training.evaluation.fuzzing.specimens import SPECIMENS

    specimen = SPECIMENS[kind]
    specimen.write(path := folder / specimen.name)
    specimen.open(path)  # whole, it must load
    files = sorted(each for each in path.rglob("*") if each.is_file()) or [path]
    print("verdict: ready", flush=True)
    for seed in range(first, count):
        file, verdict = files[seed % len(files)], LOADS
        whole = file.read_bytes()
        file.write_bytes(damage(whole, Random(f"{kind} {seed}")))
        try:
            specimen.open(path)
        except UserError:
            verdict = REFUSED
        except Exception:
            verdict = TRACEBACK
            print(f"{kind}, seed {seed}:", traceback.format_exc(-3), file=sys.stderr)
        file.write_bytes(whole)
        print("verdict:", verdict, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try_damaged_copies(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
