import tomllib

import pytest

from ebbwatch.redaction import without_secrets
from tests.desk import on


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ('url = "https://me:s3cret@example.org/a.csv"', "https://example.org/..."),
        ("url = 'HTTPS://example.org:8443/s3cret/a.csv'", "HTTPS://example.org:8443/..."),
        ('url = "http://example.org?token=s3cret#s3cret"', "http://example.org/..."),
        ('url = "https://me:it\'s a \\" s3cret@example.org"', "https://example.org/..."),
        ('url = "https://s3cret:pass/word@example.org/a.csv"', "https:///..."),
        ('url = "https://example.org/a?key=a@s3cret"', "https:///..."),
        ('url = """https://example.org/\\\n   s3cret"""', "https://example.org/..."),
        ('url = "https://example.org"  # was https://example.org/s3cret', "https://example.org"),
    ],
)
def test_only_the_host_is_left_and_the_file_is_still_toml(line, left):
    cut = without_secrets(line)
    assert ("s3cret" in cut, tomllib.loads(cut)["url"], without_secrets(cut)) == (False, left, cut)


def test_no_file_of_a_project_keeps_a_secret_and_code_with_another_url_is_another_recipe(desk):
    feature = "SOURCE = 'https://example.org/s3cret/{}'\ndef f(bars):\n    return bars['close'].pct_change()\n"
    desk.code(feature.format("a"))
    desk.study(data={"url": "HTTPS://me:s3cret@127.0.0.1:1/s3cret?s3cret"}, features={"use": ["mine:f"]})
    with on("2021-01-01"):
        replies = [desk.say("run", "s", "--open-test"), desk.say("status", "s", "--tested")]
    kept = [path for path in desk.root.rglob("*") if path.is_file() and path.parent.name != "studies"]
    assert [reply.status for reply in replies] == [0, 0]
    assert not [path for path in kept if b"s3cret" in path.read_bytes()]
    assert not [reply for reply in replies if "s3cret" in reply.out + reply.err]

    desk.code(feature.format("b"))
    assert desk.results().test is None


def test_a_url_in_place_of_a_path_is_refused_and_not_repeated(desk):
    desk.study(data={"path": "https://me:s3cret@example.org/a.csv"})
    reply = desk.say("run", "s")
    assert (reply.status, "this is a URL" in reply.err, "s3cret" in reply.out + reply.err) == (2, True, False)


def test_a_url_in_an_f_string_is_no_obstacle(desk):
    desk.code(
        "def f(bars):\n    f\"see https://example.org/{bars.attrs.get('id')}\"\n    return bars['close'].diff()\n"
    )
    desk.study(features={"use": ["mine:f"]})
    assert desk.ok("status", "s")["sealed"]
