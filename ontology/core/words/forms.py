"""Normalise words: fold, unify spelling, singularise and stem.

Names and queries pass through the same steps, so a result need only be consistent, not an English word.
"""

import re
import threading
import unicodedata

import Stemmer

GREEK_LETTER_NAMES = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "λ": "lambda"}  # noqa: RUF001
ASCII_REPLACEMENTS = {"æ": "ae", "œ": "oe", "ø": "o", "’": "'", "‘": "'", "`": "'", "ʼ": "'"}  # noqa: RUF001
COMBINING_MARKS = [chr(code_point) for code_point in range(0x300, 0x370)]
FOLDING_TABLE = str.maketrans(GREEK_LETTER_NAMES | ASCII_REPLACEMENTS | dict.fromkeys(COMBINING_MARKS, ""))
POSSESSIVE_PATTERN = re.compile(r"(?<=\w)'(?:s\b)?")
WORD_PATTERN = re.compile(r"[^\W_]+")


def parse_word_set(words: str) -> frozenset[str]:
    """Return the set of the whitespace-separated `words`."""
    return frozenset(words.split())


STOP_WORDS = parse_word_set(
    "a an the of in on at to for from by with and or is are was were be been being has have had that which "
    "this these those it its their his her my our your as s"
)

BRITISH_SPELLING_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[ao]e(?=[a-z]{2}|a$)", "e"),
        (r"(?<=[a-z]{2})our(?=s?$|ed$|ing$|al|at|less|ful)", "or"),
        (r"(?<=[a-z]{2}[tb])re(?=s?$)", "er"),
        (r"(?<=[a-z]{3}[iy])s(?=ed?$|ing$|ation)", "z"),
        (r"^leuc(?!in)", "leuk"),
        (r"sulph", "sulf"),
        (r"^grey", "gray"),
        (r"^disk", "disc"),
    ]
]
BRITISH_SPELLING_PREFILTER = re.compile(r"[ao]e|our|[tb]re|[iy]s[eia]|leuc|sulph|grey|disk")

CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix"
ORDINAL_SUFFIXES = ["st", "nd", "rd"] + ["th"] * 9
NUMERAL_BY_WORD = (
    {word: str(number) for words in (CARDINALS, ROMAN_NUMERALS) for number, word in enumerate(words.split(), 1)}
    | {word: f"{number}{ORDINAL_SUFFIXES[number - 1]}" for number, word in enumerate(ORDINALS.split(), 1)}
    | {"viith": "7th", "viiith": "8th"}
)

IRREGULAR_SINGULARS = dict(
    pair.split(">")
    for pair in parse_word_set(
        "feet>foot teeth>tooth calves>calf testes>testis phalanges>phalanx foramina>foramen children>child "
        "apices>apex cortices>cortex calyces>calyx varices>varix helices>helix antihelices>antihelix "
        "irides>iris halluces>hallux corpora>corpus ganglia>ganglion pelves>pelvis lenses>lens lens>lens "
        "nares>naris thoraces>thorax pneumothoraces>pneumothorax meninges>meninx viscera>viscus femora>femur "
        "diabetes>diabetes ascites>ascites facies>facies caries>caries herpes>herpes pes>pes menses>menses "
        "feces>feces pancreas>pancreas aches>ache headaches>headache doses>dose noses>nose gyri>gyrus"
    )
)
PLURAL_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)ies$", "y"),
        (r"(?<=...[oy])ses$", "sis"),
        (r"(?:(?<=ss)|(?<=[cs]h)|(?<=x)|(?<=[nrt]us))es$", ""),
        (r"(?<=..[^sui])s$", ""),
        (r"(?<=..)ae$", "a"),
        (r"(?<=[og]ma)ta$", ""),
    ]
]

# Rules that reduce a Greek or Latin noun and its adjective to one stem, which an English stemmer does not do.
CLASSICAL_STEM_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(pla|ecta|kine|pare|chala|sta)(?:sia|sis|tic|stic|sy)$", r"\1s"),
        (r"(?<=...[oy])(?:sis|tic|sed)$", "s"),
        (r"(?<=..)itic$", "itis"),
        (r"(cephal|megal|lal)(?:y|ia|ic|us|ous)$", r"\1"),
        (r"(?<=..[oe]m)at(?:ous|ic)$", ""),
        (r"(?<=..)(?:cular|cle|culus|culi|culum|cula)(?:ly)?$", "cl"),
        (r"(?<=..)(?:bular|ble|bule|bula)$", "bl"),
        (r"(?<=..)(ll|ul|ol)ar$", r"\1"),
        (r"(?<=..)(?:ngeal|nx)$", "ng"),
    ]
]
CLASSICAL_SUFFIX_PATTERN = re.compile(r"(?<=....)(?:ia|ium|ial|ic|eal|ea|eus|al|um|us|ous|ism|a|i|e|y)$")
# Stemming would merge each of these with a word of another meaning.
UNSTEMMED_WORDS = parse_word_set(
    "colic colitis position positive general generalized patent patient organ organic organism animal "
    "cornea corneal cornual radiation radiating fasting palsy facial face ileal ileum ileus ilium "
    "posterior internal international lateral later media medial median deposit several severe "
    "hyperopia skinny staring global septic signal partial systemic testis status extreme branchial belly "
    "portal tetanus neutrophilia eosinophilia basophilia concentric initial periodic classic limbal tearing "
    "ringing sleepiness personality depression carpal pinky pinkie mastication irritation capitate "
    "clone rigorous rigorously fitting fitted irritated affecting affected ordered "
    "circulation secretion lower anomia concentrating concentrate productive"
)
IRREGULAR_STEMS = {
    "generalized": "generaliz",
    "corneal": "cornea",
    "facial": "face",
    "facies": "face",
    "ileal": "ileum",
    "hyperopic": "hyperopia",
    "abdominal": "abdomen",
    "absence": "absent",
    "cortical": "cortex",
    "femoral": "femur",
    "hallucal": "hallux",
    "helical": "helix",
    "thoracic": "thorax",
    "pelvic": "pelvis",
    "maxillary": "maxill",
    "axillary": "axill",
    "ovarian": "ovary",
    "uterine": "uter",
    "urinary": "urin",
    "muscular": "muscl",
    "aortic": "aort",
    "epileptic": "epileps",
    "spinal": "spin",
    "skeletal": "skeleton",
    "lost": "loss",
    "obesity": "obes",
    "cachectic": "cachex",
    "nevi": "nevus",
    "nevus": "nevus",
    "irises": "iris",
    "gingivae": "gingiv",
    "positivity": "positive",
    "depressive": "depression",
    "anomalous": "anomal",
    "tumoral": "tumor",
    "umbilical": "umbilic",
    "calcified": "calcif",
    "pancreatic": "pancrea",
    "pancreas": "pancrea",
    "pupillary": "pupil",
    "splenic": "spleen",
    "ligamentous": "ligament",
    "valvular": "valv",
    "glandular": "gland",
    "diaphragmatic": "diaphragm",
    "asthmatic": "asthma",
    "autistic": "autism",
    "dysmorphism": "dysmorph",
    "teething": "tooth",
}
FINAL_STEMS = frozenset(IRREGULAR_STEMS.values())

_thread_state = threading.local()


def fold_text(text: str) -> str:
    """Return `text` in lower case, without accents or possessive endings."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).translate(FOLDING_TABLE)
    return POSSESSIVE_PATTERN.sub("", text) if "'" in text else text


def split_words(text: str) -> list[str]:
    """Return the folded words of `text`."""
    return WORD_PATTERN.findall(fold_text(text))


def normalise_spelling(word: str) -> str:
    """Return one spelling for the British and American forms of the folded `word`, and digits for a number."""
    if BRITISH_SPELLING_PREFILTER.search(word):
        for pattern, replacement in BRITISH_SPELLING_RULES:
            word = pattern.sub(replacement, word)
    return NUMERAL_BY_WORD.get(word, word)


def singularise_word(word: str) -> str:
    if word in IRREGULAR_SINGULARS:
        return IRREGULAR_SINGULARS[word]
    return _apply_first_matching_rule(word, PLURAL_RULES) if word.endswith(("s", "ae", "ta")) else word


def stem_word(word: str) -> str:
    """Return the stem of the normalised `word`. Both "hypoplasia" and "hypoplastic" have the stem "hypoplas"."""
    word = singularise_word(word)
    if word in IRREGULAR_STEMS:
        return IRREGULAR_STEMS[word]
    if len(word) <= 3 or word in UNSTEMMED_WORDS or word in FINAL_STEMS or word.endswith("itis"):
        return word
    if not word.isalpha():
        return word
    classical_stem = _apply_first_matching_rule(word, CLASSICAL_STEM_RULES)
    if classical_stem != word:
        return classical_stem
    if not hasattr(_thread_state, "stemmer"):  # A Snowball stemmer is not thread-safe.
        _thread_state.stemmer = Stemmer.Stemmer("english", 0)
    return CLASSICAL_SUFFIX_PATTERN.sub("", _thread_state.stemmer.stemWord(word))


def _apply_first_matching_rule(word: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        if pattern.search(word):
            return pattern.sub(replacement, word)
    return word


def is_acronym(name: str) -> bool:
    """Return whether `name` is one short word with at least half of it in capitals, such as ASD or IgA."""
    if not 2 <= len(name) <= 8 or " " in name:
        return False
    capital_count = len([character for character in name if character.isupper()])
    return capital_count >= max(len(name) / 2, 2)
