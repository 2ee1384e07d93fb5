"""The verdict on a plan: for a terminal, for a program and for a pull request."""

from dataclasses import asdict, dataclass

from asdeployed_cli import output
from asdeployed_cli.check.findings import Kind, Level, PlanFinding

# GitHub refuses a comment of more than 65,536 characters.
MARKDOWN_LIMIT = 60_000


@dataclass(frozen=True)
class Report:
    workloads: int
    changes: set[str]
    """The addresses of the changes that the rules were given."""
    findings: list[PlanFinding]
    strict: bool

    @property
    def passed(self) -> bool:
        failing = (Level.ERROR, Level.WARNING) if self.strict else (Level.ERROR,)
        return not any(each.level in failing and not each.allowed for each in self.findings)

    @property
    def verdict(self) -> str:
        labels = [_label(finding) for finding in self.findings]
        counts = [output.count(labels.count(level), level) for level in Level if level in labels]
        counts += [f"{labels.count('allowed')} allowed"] if "allowed" in labels else []
        found = ", ".join(counts) or "nothing found"
        word, workloads = "Passed" if self.passed else "Failed", output.count(self.workloads, "workload")
        account = f"{output.count(self.judged, 'change')} judged, {len(self.unchecked)} not checked"
        return f"{word}: {found} in {workloads}. {account}."

    @property
    def unchecked(self) -> set[str]:
        return {
            each.address
            for each in self.findings
            if each.kind is Kind.NOT_CHECKED
            or (each.kind is Kind.IMAGE_UNKNOWN and each.level is Level.WARNING)
        }

    @property
    def judged(self) -> int:
        return len(self.changes - self.unchecked)


def show_text(report: Report) -> None:
    for finding in report.findings:
        title = f" {finding.kind}: {finding.workload or finding.address}"
        details = [f"  {name:<9}  {value}" for name, value in _details(finding)]
        message = [f"  {line}" for line in finding.message.split("\n")]
        output.show(output.line(output.coloured(_label(finding)), title), *details, *message, "")
    output.show(report.verdict)


def show_json(report: Report) -> None:
    findings = [asdict(each) | {"workload": each.workload and str(each.workload)} for each in report.findings]
    output.show_json(
        passed=report.passed,
        workloads=report.workloads,
        judged=report.judged,
        not_checked=len(report.unchecked),
        findings=findings,
    )


def show_markdown(report: Report) -> None:
    text = f"### asdeployed check\n\n{report.verdict}\n"
    for index, finding in enumerate(report.findings):
        subject = output.code(str(finding.workload or finding.address))
        details = "".join(f"- {name}: {output.code(value)}\n" for name, value in _details(finding))
        message, *hcl = finding.message.split("\n")
        # An indented block has no fence that an address could end.
        message += "".join(["\n" if hcl else "", *(f"\n    {line}" for line in hcl)])
        part = f"\n**{_label(finding)}** `{finding.kind}` in {subject}\n\n{message}\n\n{details}"
        if len(text) + len(part) > MARKDOWN_LIMIT:
            text += (
                f"\n{len(report.findings) - index} more did not fit. The text and JSON forms have them all.\n"
            )
            break
        text += part
    output.write(text)


def _label(finding: PlanFinding) -> str:
    return "allowed" if finding.allowed else finding.level


def _details(finding: PlanFinding) -> list[tuple[str, str]]:
    details = [
        ("resource", finding.address),
        ("container", finding.container),
        ("running", finding.running),
        ("planned", finding.planned),
        *(("field", name) for name in finding.fields),
    ]
    return [(name, value) for name, value in details if value]
