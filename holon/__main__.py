import gc


def main() -> None:
    # Most runs are over in a moment, and the collector would spend a tenth of that on what the imports make.
    gc.set_threshold(50_000)
    from holon.cli.main import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
