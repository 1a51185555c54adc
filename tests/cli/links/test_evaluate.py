import json

import pytest

GOLD = "0-0 1-2 2?1 3-4\n0-1 1-3 2?3\n0-0 2-1 3-5 4-2\n1-0 3-1\n"
FOUND = "0-0 1-2 2-1 3-3\n0-1 1-3\n0-0 2-1 3-5\n1-0 3-1\n"
ONE_BASED_GOLD = "1-1 2-3 3p2 4-5\n1-2 2-4 3p4\n1-1 3-2 4-6 5-3\n2-1 4-2\n"
# 11 links found, of which 9 are sure and 1 possible; 11 sure links in the gold.
AER = 100 * (1 - 19 / 22)


def scores(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_prints_scores_in_percent_with_a_signature(run):
    result = run("evaluate links gold found", gold=GOLD, found=FOUND)
    assert result.stdout.split()[:8] == ["Precision", "90.91", "Recall", "81.82", "F", "86.12", "AER", "13.64"]
    assert "Signature: gold:" in result.stdout
    found = scores(run("evaluate links gold - --json", stdin=FOUND))
    assert (found["aer"], found["scale"], found["sure"], found["possible"]) == (pytest.approx(AER), "percent", 11, 13)
    assert run("evaluate links gold found").stderr == ""


def test_every_format_of_the_gold_gives_the_same_scores_and_signature(run):
    expected = scores(run("evaluate links gold found --json", gold=GOLD, found=FOUND))
    for options in ["--to naacl", "--possible-mark p", "--possible-mark=-P"]:
        run(f"convert gold -o other.gz {options}")
        assert scores(run("evaluate links other.gz found --json")) == expected
    run("convert gold -o other --invert --output-base 1")
    assert scores(run("evaluate links other found --json --gold-base 1 --invert-gold")) == expected


def test_one_based_gold_is_never_scored_as_zero_based_in_silence(run):
    refused = run("evaluate links gold found", gold=ONE_BASED_GOLD, found=FOUND)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "gold: no position is 0" in refused.stderr
    assert "--gold-base 1" in refused.stderr
    assert scores(run("evaluate links gold found --json --gold-base 1"))["aer"] == pytest.approx(AER)
    insisted = run("evaluate links gold found --json --gold-base 0")
    assert scores(insisted)["aer"] > 50
    assert "1-based" in insisted.stderr


def test_one_based_links_and_zero_based_gold_declared_one_based_are_refused(run):
    assert "--links-base 1" in run("evaluate links gold found", gold=GOLD, found=ONE_BASED_GOLD).stderr
    refused = run("evaluate links gold gold --gold-base 1")
    assert refused.exit_code == 1
    assert "gold, line 1: the link 0-0 has a position 0" in refused.stderr


def test_reversed_gold_gets_a_notice(run):
    run("convert gold --invert -o reversed", gold=GOLD, found=FOUND)
    assert "--invert-gold" in run("evaluate links reversed found").stderr


def test_gold_may_cover_the_first_lines_only(run):
    result = run("evaluate links gold found --json", gold=GOLD, found=FOUND + "7-7\n" * 3)
    assert scores(result)["aer"] == pytest.approx(AER)
    assert result.stderr == "gold has 4 pairs and found 7; scoring the first 4.\n"


@pytest.mark.parametrize(
    ("found", "notice"),
    [
        ("9-9\n" + FOUND, "seems to be pair 2 of found"),
        ("9-9\n" * 5 + FOUND, "seems to be pair 6 of found"),
        (FOUND.split("\n", 1)[1] + "9-9\n", "the one before found begins"),
        ("9-9 0-8\n" * 9, "different sentences"),
    ],
)
def test_links_that_do_not_line_up_get_a_notice(run, found, notice):
    assert notice in run("evaluate links gold found", gold=GOLD, found=found).stderr


@pytest.mark.parametrize(("found", "count"), [("0-0\n0-1\n", 2), ("", 0)])
def test_too_few_lines_are_an_error_with_both_counts(run, found, count):
    result = run("evaluate links gold found", gold=GOLD, found=found)
    assert result.exit_code == 1
    assert f"links for {count} pairs, and gold has 4" in result.stderr


def test_blank_lines_after_the_gold_are_not_missing_links(run):
    assert scores(run("evaluate links gold found --json", gold=GOLD + "\n\n", found=FOUND))["aer"] == pytest.approx(AER)


def test_a_submission_without_links_is_as_bad_as_can_be(run):
    found = scores(run("evaluate links gold found --json", gold=GOLD, found="\n" * 4))
    assert [found[key] for key in ("precision", "recall", "f", "aer")] == [0, 0, 0, 100]
    assert run("evaluate links found gold").exit_code == 1


def test_numbered_sentences_match_by_value_and_null_links_do_not_count(run):
    gold = "0001 1 1 S\n0001 0 2 S\n0003 2 1 P\n0003 1 2\n0004 1 1 S\n"
    result = run("evaluate links gold found --json", gold=gold, found="3 2 1\n3 1 0\n1 1 1 S 0.9\n2 1 1\n")
    assert [scores(result)[key] for key in ("pairs", "links", "sure", "aer")] == [4, 3, 3, 50]
    assert "found lists nothing for the last 1 of 4 pairs" in result.stderr
    assert "numbered 101 to 101" in run("evaluate links gold found", found="101 1 1\n").stderr


@pytest.mark.parametrize(
    ("gold", "found", "pairs"),
    [("1001 1 1\n1002 2 2\n", "0-0\n1-1\n" + "5-5\n" * 2000, 2), ("2 1 1\n3 2 2\n", "\n0-0\n1-1\n", 3)],
)
def test_numbered_gold_need_not_begin_at_one(run, gold, found, pairs):
    result = scores(run("evaluate links gold found --json", gold=gold, found=found))
    assert (result["aer"], result["pairs"]) == (0, pairs)


def test_two_systems_get_an_interval(run):
    result = run("evaluate links gold found gold --json", gold=GOLD * 20, found=FOUND * 20)
    comparison = scores(result)
    assert comparison["difference"] == pytest.approx(-AER)
    assert comparison["interval"][0] < -AER < comparison["interval"][1] < 0
    assert (comparison["first"]["aer"], comparison["second"]["aer"]) == (pytest.approx(AER), 0)
    assert "gold is better" in run("evaluate links gold found gold").stdout
    assert "no clear difference" in run("evaluate links gold found found").stdout


@pytest.mark.parametrize(
    ("gold", "found", "options"),
    [
        ("naacl/trial.wa", "pharaoh-question/hansards.a", "--invert-gold"),
        ("berkeley/trial.align_one_indexed_and_reversed", "berkeley/trial.align", "--invert-gold --gold-base 1"),
        ("pharaoh-p/enfr.gold", "naacl/test.wa.nullalign", "--gold-base 1"),
        ("naacl/test.wa.nullalign", "naacl/test.wa.nonullalign", ""),
        ("naacl-3col/test.ensv.naacl", "naacl-3col/test.ensv.naacl", ""),
        ("giza/en-fr.A3.final", "giza/en-fr.A3.final", ""),
        ("tsv-sp/en-cs-wa.dev", "tsv-sp/en-cs-wa.dev", ""),
    ],
)
def test_real_files_of_the_same_links_agree(run, samples, gold, found, options):
    result = scores(run(f"evaluate links {samples / gold} {samples / found} --json {options}"))
    assert result["aer"] == 0
    assert result["links"] == result["possible"] > 50
