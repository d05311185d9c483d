"""Secrets caught and look-alikes damaged, beside detect-secrets and Presidio alone.

    python -m benchmarks.redaction.accuracy [SET ...] [--no-peers] [--misses]

Souvenir catches a case only if no character of the secret is left. A peer need only flag a part of it.
The column "with contacts" is Souvenir with PHONE_NUMBER and EMAIL_ADDRESS on too.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.redaction.cases import SETS, Case, load
from langgraph_souvenir.core.redaction import DEFAULT_ENTITIES, Redactor

CONTACTS = ("PHONE_NUMBER", "EMAIL_ADDRESS")


def souvenir(*, contacts: bool = False) -> Callable[[Case], bool]:
    redactor = Redactor(entities=(*DEFAULT_ENTITIES, *CONTACTS) if contacts else DEFAULT_ENTITIES)

    def flags(case: Case) -> bool:
        found = redactor.scan(case.text)
        gone = {index for finding in found for index in range(finding.start, finding.end)}
        return bool(found) and all(gone.issuperset(range(*span)) for span in case.spans)

    return flags


def detect_secrets() -> Callable[[Case], bool]:
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings, get_settings

    def flags(case: Case) -> bool:
        with tempfile.TemporaryDirectory() as folder, default_settings():
            # This filter would send each key to its vendor, to see if it works.
            get_settings().disable_filters(
                "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
            )
            path = Path(folder, "message.txt")
            path.write_text(case.text + "\n", encoding="utf-8")
            return any(True for _ in scan_file(str(path)))

    return flags


def presidio() -> Callable[[Case], bool]:
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NoOpNlpEngine

    engine = NoOpNlpEngine(models=[{"lang_code": "en", "model_name": ""}])
    engine.load()
    analyzer = AnalyzerEngine(nlp_engine=engine)
    entities = [entity for entity in DEFAULT_ENTITIES if entity != "FR_NIR"]

    def flags(case: Case) -> bool:
        found = analyzer.analyze(case.text, "en", entities, score_threshold=0.4)
        spans = case.spans or [(0, len(case.text))]
        return any(result.start < end and start < result.end for result in found for start, end in spans)

    return flags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS, help="set names or template files")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--misses", action="store_true", help="print the cases that Souvenir gets wrong")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    makers = [souvenir] if options.no_peers else [souvenir, detect_secrets, presidio]
    systems = {maker.__name__: maker() for maker in makers} | {"with contacts": souvenir(contacts=True)}
    for name in options.sets:
        rows = defaultdict(list)
        for case in load(name, seed=options.seed):
            flagged = [flags(case) for flags in systems.values()]
            rows[case.group, case.kind].append(flagged)
            rows[case.group, "ALL"].append(flagged)
            if options.misses and flagged[-1] == (case.group == "harmless"):
                print(f"{case.group}: {case.text!r}")
        print(f"\n{name + ': share flagged':40}{'cases':>6}", *(f"{system:>15}" for system in systems))
        for (group, kind), results in sorted(rows.items()):
            shares = (f"{sum(column) / len(results):15.1%}" for column in zip(*results, strict=True))
            print(f"{group + ', ' + kind:40}{len(results):6}", *shares)


if __name__ == "__main__":
    main()
