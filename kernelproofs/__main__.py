"""Starts both `kernelproofs` and `python -m kernelproofs`."""

from kernelproofs.cli import exits


def main() -> None:
    exits.run(_load_and_run)


def _load_and_run() -> None:
    from kernelproofs.cli.main import app

    app(prog_name="kernelproofs")


if __name__ == "__main__":
    main()
