import signal
import sys


def main() -> None:
    # Until the commands are loaded, Ctrl-C ends the process with no traceback.
    earlier = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from gibbsarm.cli import run

    signal.signal(signal.SIGINT, earlier)
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
