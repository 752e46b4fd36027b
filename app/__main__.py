import signal
import sys


def main() -> None:
    try:
        from gibbsarm.cli import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:  # while the commands were being loaded
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
