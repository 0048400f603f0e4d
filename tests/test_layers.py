"""Imports point one way."""

import ast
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
    "settings",
    "tables",
    "comparison",
    "results",
    "user_code",
    "words",
    "files",
    "host",
    "errors",
]


def test_imports_point_down():
    root = Path(abacist.__file__).parent
    upward = []
    for path in root.rglob("*.py"):
        package = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())) if not package.startswith("__") else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("abacist"):
                target = f"{node.module}.{node.names[0].name}".split(".")[1]
                if ORDER.index(target) < ORDER.index(package):
                    upward.append(f"{path.name} imports {target}")
    assert upward == []
