"""The study, and every kind of page in a real browser, wide and narrow."""

import html
import json
import re
import shutil
import subprocess

import pytest

import abacist
from abacist.experiments import study

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = 'cr:#alphabet "<script>" "=1+1"\nmore = #"<script>" > #"=1+1"'
HARNESS = """<body><script>
const seen = [];
function measure(frame) {
  const page = frame.contentDocument, view = frame.contentWindow;
  page.querySelectorAll("details").forEach(part => part.open = true);
  const texts = [...page.querySelectorAll("p, td, th, pre, figcaption")], images = [...page.images];
  seen.push({
    page: frame.src + " at " + frame.width,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    font: Math.min(...texts.map(part => parseFloat(view.getComputedStyle(part).fontSize))),
    scale: Math.min(1, ...images.map(image => image.naturalWidth ? image.width / image.naturalWidth : 0)),
    foreign: page.scripts.length + view.performance.getEntriesByType("resource").length,
  });
  document.title = JSON.stringify(seen);
}
</script>"""


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            study, "_THOROUGH", {"train.steps": 40, "test.words": 20, "task.lengths": "1-16", "task.bins": "17-32"}
        )
        folder = tmp_path_factory.mktemp("study")
        first = abacist.study(HOSTILE, folder, thorough=True).read_text()
        assert (
            abacist.study(HOSTILE, folder, thorough=True).read_text() == first
        )  # it resumed, or the times would differ
    return folder


def test_a_study_opens_with_the_answer(studied):
    page = (studied / "report.html").read_text()
    assert re.search('class="lead">Yes. A transformer with 1 layer ', page)
    assert all(f"<h2>{title}" in page for title in ("The program", "Circuits", "Spectrum", "Accuracy against length"))
    assert "<script" not in page
    assert "does not apply" not in page
    assert abacist.verify(studied / "model", studied / "program.cr")
    with pytest.raises(abacist.AbacistError, match="another source"):
        abacist.study("dyck1", studied)
    with pytest.raises(abacist.AbacistError, match="holds a study"):
        abacist.write_report(studied)


@pytest.mark.parametrize(
    ("source", "lead", "reason"),
    [
        ("re:(a{70}|b{70})*c{70}", "No.", "has no program"),
        ("parity:8", "Abacist cannot say", "not a program"),
        ('cr:x = #(#>"a" > 1) > 0', "Abacist cannot say", "future"),
    ],
)
def test_a_part_that_does_not_apply_says_why(source, lead, reason, tmp_path):
    page = abacist.study(source, tmp_path).read_text()
    assert f'class="lead">{lead}' in page
    assert re.search(f"This does not apply: [^<]*{reason}", page)


def test_tokens_stay_text_in_latex():
    assert r"\texttt{\textbackslash{}input\{x\}\$}" in abacist.parse(r'x = "\input{x}$"').latex()


@pytest.mark.parametrize(
    ("source", "alphabet", "answer", "scope"),
    [
        ("re:.*aa.*", None, "No.", "and any other token"),
        ("re:.*aa.*", "a", "Yes.", "words over a, of any length."),
        ("re:a+b+", None, "Yes.", "words over a b, of any length. The language has no word with any other symbol."),
    ],
)
def test_a_study_names_the_alphabet_that_its_answer_is_about(source, alphabet, answer, scope, tmp_path):
    work = study._Study(source, tmp_path, False, alphabet)
    page = work.write(work.theory()).read_text()
    assert f'class="lead">{answer}' in page
    assert scope in page


def test_a_study_leaves_a_trained_model_alone(studied, tmp_path):
    model = shutil.copytree(next(studied.glob("training-thorough/runs/*/model")), tmp_path / "model")
    before = (model / "model.safetensors").read_bytes()
    with pytest.raises(abacist.AbacistError, match="holds a trained model"):
        abacist.study("majority", tmp_path)
    assert (model / "model.safetensors").read_bytes() == before


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_pages_in_a_browser(studied, tmp_path):
    abacist.trace(HOSTILE, "<script> =1+1 " * 30).save(tmp_path / "program.html")
    abacist.trace(abacist.compile("tm:1RB1LB_1LA1RZ"), "").save(tmp_path / "machine.html")
    abacist.train("life-4", tmp_path / "life", {"train.steps": 5, "test.words": 20}, progress=False)
    pages = [
        *tmp_path.glob("*.html"),
        studied / "report.html",
        abacist.write_report(tmp_path),
        abacist.steps_report("parity", tmp_path / "steps"),
    ]
    frames = (
        f'<iframe src="{page.as_uri()}" width="{width}" onload="measure(this)"></iframe>'
        for page in pages
        for width in (360, 1280)
    )
    (tmp_path / "harness.htm").write_text(HARNESS + "".join(frames))
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files"
    flags += " --enable-logging=stderr --dump-dom"
    command = [BROWSER, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "harness.htm").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", done.stdout)[1]))
    assert len(seen) == 2 * len(pages)
    assert [
        page for page in seen if page["overflow"] or page["foreign"] or page["font"] < 12 or page["scale"] < 0.75
    ] == []
    assert "CONSOLE" not in done.stderr


def test_a_study_keeps_its_folder_after_its_automaton_is_used_elsewhere(tmp_path):
    source = abacist.load("re:a+b+")
    study._Study(source, tmp_path, False, None).claim()
    claimed = (tmp_path / "study.txt").read_bytes()
    abacist.load(source.automaton)
    study._Study(source, tmp_path, False, None).claim()
    assert (tmp_path / "study.txt").read_bytes() == claimed
