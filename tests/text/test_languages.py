import pytest

from syntalign.text.languages import as_code, pick_pair, same_language


@pytest.mark.parametrize("pair", ["en EN-us", "eng English", "pt-BR pt_PT", "ger deu", "cmn zh-TW", "nb no", "iw he"])
def test_names_of_one_language(pair):
    assert same_language(*pair.split())


@pytest.mark.parametrize("pair", ["en de", "sr cnr", "sr hbs", "fa prs", "ak twi", "zh yue", "zh zh-yue", "nb nn"])
def test_names_of_two_languages(pair):
    assert not same_language(*pair.split())


def test_codes_get_their_usual_spelling_and_stay_the_same_language():
    given = "fas prs cnr twi tgl cmn_hans sr@latin de_DE.UTF-8 zh-CHT swc"
    assert " ".join(map(as_code, given.split())) == "fa prs cnr tw tl cmn-Hans sr-Latn de-DE zh-Hant swc"


@pytest.mark.parametrize(
    ("wanted", "codes", "chosen"),
    [
        ("prs", "fas prs", "prs"),
        ("prs", "fas fa-AF", None),
        ("sr", "cnr hbs srp", "srp"),
        ("twi", "aka twi", "twi"),
        ("cmn", "zh cmn", "cmn"),
        ("zh", "yue cmn", "cmn"),
        ("ar", "arz arb_Arab", "arb_Arab"),
        ("zh", "zh-TW zh-CN", "zh-CN"),
        ("zh", "zh-TW", "zh-TW"),
        ("zh-Hant", "zh zh-CN zh-HK", "zh-HK"),
        ("zh-CN", "zh-Hant zh-Hans", "zh-Hans"),
        ("zh-Hans", "zh-TW", None),
        ("sr-Latn", "sr sr-Cyrl sr@latin", "sr@latin"),
        ("pt", "pt-BR pt", "pt"),
        ("pt-PT", "pt-BR", None),
    ],
)
def test_the_closest_code_is_chosen(wanted, codes, chosen):
    codes = ["en", *codes.split()]
    found = pick_pair(("en", wanted), codes)
    assert (found and codes[found[1]]) == chosen
