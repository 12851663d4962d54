"""What the names of folders mean."""

import re
import unicodedata

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
SPLIT_WORDS = {
    TRAIN: "train|training|训练|訓練",
    VALIDATION: "val|valid|validate|validation|validating|dev|eval|evaluation|验证|驗證",
    TEST: "test|tests|testing|holdout|测试|測試",
}
SPLIT_ENDINGS = "set|data|dataset|images|imgs|photos|dir|split|集"
HAZE_WORDS = (
    "haze|hazy|hazed|fog|foggy|smog|smoggy|mist|misty|smoke|smoky|dust|dusty|polluted|pollution"
    "|雾霾|雾|霾|雾天|霧霾|霧"
)
HAZY = f"(with|有)?({HAZE_WORDS})"
CLEAN = (
    "clean|clear|clearsky|sunny|normal|gt|groundtruth|清晰|晴|晴天|晴朗"
    f"|(no|non|not|un|without|无|無|非|没有)({HAZE_WORDS})|({HAZE_WORDS})(free|less)"
)


def class_key(name: str) -> str:
    """Equal for names that differ only in letter case, or in how macOS stores accents."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def split_named(name: str) -> str | None:
    word = _letters(name)
    return next(
        (s for s in SPLITS if re.fullmatch(f"(seg)?({SPLIT_WORDS[s]})({SPLIT_ENDINGS})?", word)), None
    )


def haze_label(name: str) -> str | None:
    """`clean` or `hazy`, if the whole name is a usual word for one."""
    word = _letters(name)
    return "clean" if re.fullmatch(CLEAN, word) else "hazy" if re.fullmatch(HAZY, word) else None


def labels_of(names: list[str]) -> dict[str, str]:
    """Map folder names to labels: `clean` and `hazy` if that covers them all, or else their own."""
    haze = {name: haze_label(name) or "" for name in names}
    if set(haze.values()) == {"clean", "hazy"}:
        return haze
    spellings: dict[str, str] = {}
    return {name: spellings.setdefault(class_key(name), unicodedata.normalize("NFC", name)) for name in names}


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", class_key(name))
