"""An import reads a file in the encoding it is told, and names any but UTF-8."""

from openinvest.services.books.workspace import Workspace
from openinvest.services.importing import ImportOptions, Upload, import_files

TEXT = "date,action,amount,currency,note\n2025-06-02,deposit,100,USD,薪資轉帳\n"


def test_the_stated_encoding_is_used_and_named(cli):
    upload = Upload("bank.csv", TEXT.encode("big5"))
    preview = import_files(Workspace(cli.home), [upload], ImportOptions(encoding="big5"))
    (named,) = [each.message for each in preview.problems if each.code == "not_utf8"]
    assert preview.files[0].encoding == "big5" and "big5" in named.lower()
    import_files(Workspace(cli.home), [upload], ImportOptions(encoding="big5", commit=True))
    assert cli.rows()[-1]["note"] == "薪資轉帳"


def test_utf8_goes_unmentioned(cli):
    preview = import_files(Workspace(cli.home), [Upload("bank.csv", TEXT.encode())])
    assert preview.files[0].encoding == "utf-8"
    assert "not_utf8" not in [each.code for each in preview.problems]
