import pytest


def test_both_variants_by_name(run):
    assert run("symmetrize forward reverse", forward="0-0 1-1\n\n", reverse="0-1 1-1\n\n").stdout == "0-0 1-1\n\n"
    assert run("symmetrize forward reverse --method moses-grow-diag-final-and").stdout == "0-0 0-1 1-1\n\n"
    assert run("symmetrize forward reverse --method nearest").exit_code == 2
    assert run("symmetrize - -").exit_code == 2


def test_takes_the_output_of_fast_align_with_scores_and_text(run):
    result = run(
        "symmetrize - reverse -m intersect", stdin="1-0 0-1 ||| -3.5\n", reverse="a b ||| x y ||| 0-1 ||| -2\n"
    )
    assert result.stdout == "0-1\n"


def test_unequal_files_are_an_error_with_both_counts(run):
    result = run("symmetrize forward reverse", forward="0-0\n0-0\n", reverse="0-0\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "forward has links for 2 pairs and reverse for 1" in result.stderr


def test_a_reverse_file_written_target_first(run):
    assert "pass --invert-reverse" in run("symmetrize forward reverse", forward="0-1 1-2\n", reverse="1-0 2-1\n").stderr
    result = run("symmetrize forward reverse -m intersect --invert-reverse")
    assert (result.stdout, result.stderr) == ("0-1 1-2\n", "")


def test_two_giza_runs_need_no_flag(run):
    forward = "# Sentence pair (1)\nx y z\nNULL ({ 1 }) a ({ 2 }) b ({ 3 })\n"
    reverse = "# Sentence pair (1)\na b\nNULL ({ }) x ({ }) y ({ 1 }) z ({ 2 })\n"
    assert run("symmetrize forward reverse -m union", forward=forward, reverse=reverse).stdout == "0-1 1-2\n"


def test_numbered_files_may_end_at_different_sentences(run):
    result = run("symmetrize forward reverse -m union", forward="1 1 1\n", reverse="3 1 1\n")
    assert result.stdout == "0-0\n\n0-0\n"


SOURCE, TARGET = "a b\nc\n\nd e f\n", "x\ny z\nw\nv\n"


def test_validate_passes_links_that_fit(run):
    result = run("validate source target links", source=SOURCE, target=TARGET, links="1-0\n0-1\n\n2-0\n")
    assert (result.exit_code, result.stdout) == (0, "links: the links of all pairs fit the text\n")


def test_validate_names_every_bad_line(run):
    result = run("validate source target links", source=SOURCE, target=TARGET, links="2-0 0-1\n0-1 x\n0-0\n2-0\n0-0\n")
    assert result.exit_code == 1
    assert [line.split(";")[0] for line in result.stdout.splitlines()] == [
        "links, line 1: links 0-1 2-0 are out of range: the source has 2 tokens and the target 1",
        "links, line 2: 'x' is not a link",
        "links, line 3: link 0-0 is out of range: the source has 0 tokens and the target 1",
        "links, line 5: there are links for 5 pairs, and the text has 4",
    ]


@pytest.mark.parametrize(
    ("links", "cause"), [("2-1\n1-2\n\n3-1\n", "--base 1` mends"), ("0-1\n1-0\n\n0-2\n", "--invert` does")]
)
def test_validate_guesses_the_cause(run, links, cause):
    assert cause in run("validate source target links", source=SOURCE, target=TARGET, links=links).stderr


def test_validate_compares_the_tokens_that_a_link_file_holds(run):
    result = run(
        "validate text links", text="a b ||| x\n", links='{"source": ["ab"], "target": ["x"], "links": [[0, 0]]}'
    )
    assert result.stdout == "links, line 1: pair 1 has 1 and 1 tokens here, but 2 and 1 in the text\n"


def test_validate_reads_the_shared_tasks_text_and_numbers(run):
    source, target = "<s snum=0007> a </s>\n<s snum=0008> b c  </s>\n", "<s snum=0007> x </s>\n<s snum=0008> y </s>\n"
    result = run("validate source target links", source=source, target=target, links="8 2 1\n8 0 1\n8 3 1\n")
    assert result.stdout == "links, line 3: link 3-1 is out of range: the source has 2 tokens and the target 1\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "{0}/naacl/test.e {0}/naacl/test.f {0}/naacl/test.wa.nullalign --encoding latin-1",
        "{0}/naacl/trial.e {0}/naacl/trial.f {0}/naacl/trial.wa",
        "{0}/naacl-3col/test.en.naacl {0}/naacl-3col/test.sv.naacl {0}/naacl-3col/test.ensv.naacl",
        "{0}/pharaoh-p/enfr.src-tgt {0}/pharaoh-p/enfr.gold --base 1",
    ],
)
def test_real_files_are_valid(run, samples, arguments):
    result = run(f"validate {arguments.format(samples)}")
    assert result.exit_code == 0, result.output
