"""A toy project's build, with a quirk for the agent to learn."""

import argparse

if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", choices=["dev", "release"], required=True)
    print(f"Built with the {parser.parse_args().profile} profile.")
