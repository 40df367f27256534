from io import BytesIO

import openpyxl
import pytest

CLEAN = "user_id,site,balance\n{a},forum,1250\n{a},wiki,-50\n{b},forum,3\n"
AS_SAVED = [
    "user_id,site,balance\n{a},forum,1250\n{a},wiki,\u221250\n{b},Café wiki,3\n",
    "\ufeffuser_id,site,balance\r\n{a},forum,1250\r\n{a},wiki,-50\r\n{b},forum,3",
    "Points export\n\nUser ID;Site;Balance;Nickname\n{a};forum;1.250;é\n;;;\n{a};wiki;-50;\n{b};forum;3;\n\n",
    'Points,USER,Site\n"1,250",{a},forum\n(50),{a},wiki\n3.00,{b}.0,forum\n',
    "user_id\tbalance\n {a} \t1250\n{a}\t-50\n{b}\t+3\nTotal\t1203\n",
]


@pytest.fixture
def people(make_user):
    return {"a": make_user().id, "b": make_user().id}


@pytest.fixture
def backfill(lumbung_command, write, people):
    def run(text, *options):
        content = text.format(**people) if isinstance(text, str) else text
        result = lumbung_command("points", "backfill", write("sites.csv", content), *options)
        return result.stdout if result.exit_code == 0 else f"refused: {result.exception}"

    return run


def test_every_way_of_saving_the_file_gives_the_same_entries(backfill, people, sql):
    workbook, saved = openpyxl.Workbook(), BytesIO()
    for row in (["Points"], ["user_id", "balance"], [people["a"], 1200.0], [people["b"], 3]):
        workbook.active.append(row)
    workbook.save(saved)
    files = [CLEAN, *AS_SAVED, CLEAN.format(**people).replace(",", "\t").encode("utf-16"), saved.getvalue()]

    for number, file in enumerate(files):
        assert backfill(file, "--name", number) == "Added 1203 points for 2 users.\n"

    written = sql("SELECT user_id, delta, reason, count(*) FROM point_entries GROUP BY 1, 2, 3 ORDER BY 1")
    assert written == [(people["a"], 1200, "migration", len(files)), (people["b"], 3, "migration", len(files))]


def test_a_dry_run_writes_nothing_and_a_repeat_adds_nothing(backfill, people, sql):
    assert backfill(CLEAN, "--dry-run") == "Would add 1203 points for 2 users.\n"
    assert sql("SELECT * FROM point_balances") == []
    backfill(CLEAN)
    assert backfill(CLEAN) == "Added 0 points for 0 users.\n2 users had theirs already.\n"
    assert f"User {people['b']} got 3 from the backfill 'initial'" in backfill(CLEAN + "{b},wiki,4\n")
    assert sql("SELECT sum(balance) FROM point_balances") == [(1203,)]


def test_a_bad_row_is_named_and_nothing_is_written(backfill, people, sql):
    for row, cause in (
        ("{b},wiki,1.5", "row 5, balance '1.5' is not a whole number"),
        ("{b},wiki,", "sites.csv: Row 5 has no balance"),
        ("{b},Forum,3", "already has a balance for 'Forum', in sites.csv, row 4"),
        ("{b},wiki,9000000000000000", "row 5: the balance is beyond"),
        ("42,wiki,1", "sites.csv, row 5: there is no user 42"),
    ):
        assert cause in backfill(CLEAN + row)
    assert "It needs: balance" in backfill("user_id,score\n{a},1\n")
    assert sql("SELECT * FROM point_entries") == []
    assert "1 unknown users, starting with: 42" in backfill(CLEAN + "42,wiki,1", "--skip-unknown-users")
    assert sql("SELECT sum(balance) FROM point_balances") == [(1203,)]
