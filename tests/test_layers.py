"""The rules of docs/architecture.md that can be read off the source."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import abacist

ORDER = [
    "cli",
    "experiments",
    "api",
    "report",
    "training",
    "analysis",
    "verification",
    "sources",
    "decompiler",
    "construct",
    "model",
    "tasks",
    "machines",
    "logic",
    "plotting",
    "settings",
    "tables",
    "spreadsheet",
    "comparison",
    "results",
    "user_code",
    "words",
    "files",
    "host",
    "errors",
]
ROOT = Path(abacist.__file__).parent
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if not (path.parent == ROOT and path.name.startswith("__"))
}
TREES = {module: ast.parse(path.read_text()) for module, path in PATHS.items()}


def imports(module):
    """Wherever they stand: at the top, inside a function or under TYPE_CHECKING."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("abacist"):
            for name in node.names:
                inner = f"{node.module}.{name.name}".removeprefix("abacist.")
                yield inner if inner in PATHS else node.module.removeprefix("abacist.")


def package(module):
    return module.partition(".")[0]


def test_imports_point_down():
    pairs = [(module, target) for module in PATHS for target in imports(module)]
    assert len(pairs) > 500
    assert [(a, b) for a, b in pairs if ORDER.index(package(b)) < ORDER.index(package(a))] == []


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter({module: set(imports(module)) for module in PATHS}).static_order())) == len(PATHS)


def test_no_two_files_share_a_name():
    names = Counter(path.name for path in PATHS.values() if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_only_sources_test_the_class_of_a_source():
    classes = {"Source"}
    definitions = [node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    for _ in range(3):
        classes |= {node.name for node in definitions if classes & set(map(ast.unparse, node.bases))}
    assert {"ProgramSource", "Recogniser"} < classes
    tests = [
        (module, ast.unparse(node.cls if isinstance(node, ast.MatchClass) else node.args[1]))
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.MatchClass) or (isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance")
    ]
    subclasses = classes - {"Source"}
    assert [
        (m, kind) for m, kind in tests if package(m) != "sources" and subclasses & set(re.findall(r"\w+", kind))
    ] == []


def test_only_the_command_line_knows_its_flags():
    flags = set(re.findall(r'"(--[a-z-]+)', "".join(p.read_text() for m, p in PATHS.items() if package(m) == "cli")))
    assert {"--alphabet", "--max-steps"} < flags
    found = [(m, flag) for m, path in PATHS.items() for flag in re.findall(r"--[a-z][a-z-]+", path.read_text())]
    assert [(module, flag) for module, flag in found if package(module) != "cli" and flag in flags] == [
        ("training.sweep.slurm", "--jobs")  # of squeue
    ]


def test_one_file_touches_the_private_parser_of_regexes():
    users = [module for module, path in PATHS.items() if re.search(r"re\._(parser|compiler)", path.read_text())]
    assert users == ["logic.regular.regex_syntax"]
