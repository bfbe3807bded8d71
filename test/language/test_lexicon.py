from lemminflect import config
from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec

from vln_tta_ros.language.lexicon import _LemmaTable


def test_the_compact_table_holds_what_the_librarys_does():
    table = _LemmaTable(config.lemma_lu_fn)
    theirs = LemmaLUCodec.load(config.lemma_lu_fn)
    assert {word: table.get(word, {}) for word in theirs} == theirs
    assert table.get("sofa,noun", {}) == table.get("", {}) == {}
