"""Catalogs, and logs that come with one."""

import json

import pytest

from tastedrift import Settings, TastedriftError
from tastedrift.files.catalog import read_catalog
from tests.support.commands import read_lines, tastedrift
from tests.support.spellings import (
    read,
)

FLAGS = "|".join("0" + "1" + "0" * 6 + "1" + "0" * 10)
PUBLIC_SETS = {
    "MovieLens 100K": (
        ("u.data", "5\t9\t4\t881250000\n"),
        ("u.item", f"9|Été (1995)|01-Jan-1995||http://example.org|{FLAGS}\n".encode("latin-1")),
    ),
    "MovieLens 1M": (
        ("ratings.dat", "5::9::4::881250000\n"),
        ("movies.dat", "9::Été (1995)::Action|Drama\n".encode("latin-1")),
    ),
    "MovieLens latest": (
        ("ratings.csv", "userId,movieId,rating,timestamp\n5,9,4.0,881250000\n"),
        ("movies.csv", "movieId,title,genres\n9,Été (1995),Action|Drama\n"),
    ),
    "MovieTweetings": (
        ("ratings.dat", "5::0000009::4::881250000\n"),
        ("movies.dat", "0000009::Été (1995)::Action|Drama\n"),
    ),
    "RecBole": (
        (
            "a.inter",
            "user_id:token\titem_id:token\trating:float\ttimestamp:float\n5\t9\t4\t881250000",
        ),
        (
            "a.item",
            "item_id:token\tmovie_title:token_seq\tclass:token_seq\n9\tÉté (1995)\tAction Drama",
        ),
    ),
    "Amazon Personalize": (
        ("a.csv", "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\n5,9,881250000,watch,80\n"),
        ("b.csv", "ITEM_ID,TITLE,GENRES,CREATION_TIMESTAMP\n9,Été (1995),Action|Drama,1\n"),
    ),
}


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_public_sets_are_read_as_shipped(save, name):
    log, catalog = (save(content, file) for file, content in PUBLIC_SETS[name])
    ((user, time, item, _, rating),), _ = read(log)
    items = read_catalog(catalog).whole()
    assert (user, time, rating) == ("5", 881_250_000, None if "Amazon" in name else 4)
    assert items.catalog.topics == {item: ("Action", "Drama")}
    assert json.loads(items.records[item])["title"] == "Été (1995)"


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("ITEM_ID,CATEGORY_L1,CATEGORY_L2", {}),
        ("ITEM_ID,GENRES,GENRE_L2", {}),
        ("id,Category,Sub-Category", {}),
        ("code,aisle,shelf", {"item_fields": {"item_id": "code", "topics": "aisle > shelf"}}),
    ],
)
def test_several_columns_are_the_levels_of_one_topic(save, header, named):
    items = read_catalog(save(f"{header}\n1,Food,Tea\n2,Toys,\n3,A|B,x|y\n"), Settings(**named))
    assert items.catalog.topics == {
        "1": ("Food", "Food > Tea"),
        "2": ("Toys",),
        "3": ("A", "A > x", "B", "B > y"),
    }


def test_a_catalog_takes_attributes_and_another_separator(save):
    path = save('id,tags,brand,size\n1,"A, B",Acme,\n')
    settings = Settings(item_fields={"attributes": "brand | size"}, topic_separator=",")
    items = read_catalog(path, settings)
    assert items.catalog.topics == {"1": ("A", "B")}
    assert json.loads(items.records["1"])["attributes"] == {"brand": "Acme"}


@pytest.mark.parametrize("note", ["Total", "3 rows selected", "Exported by hand,,", "-----"])
def test_a_note_in_a_catalog_is_no_item_but_a_bare_id_is(save, note):
    items = read_catalog(save(f"id,title,topics\n1,One,A\n2\n{note}\n3,,\n4,Four,B\n"))
    assert items.catalog.topics == {"1": ("A",), "2": (), "3": (), "4": ("B",)}
    assert [(line, why.reason) for _, (line, _, why) in items.broken] == [(4, "malformed")]


def test_a_missing_catalog_is_named(tmp_path):
    with pytest.raises(TastedriftError, match="nowhere does not exist"):
        read_catalog(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("log", "catalog", "options", "topic"),
    [
        ("user,time,item,category\nu,9,1,Sale", "id,topics\n1,Tea", [], "Tea"),
        ('{"user_id":"u","time":9,"item_id":1,"category":"Sale"}', "id,topics\n1,Tea", [], "Tea"),
        (
            "user,time,item,category\nu,9,1,Sale",
            "id,topics\n1,Tea",
            ["--field=topics=category"],
            "Sale",
        ),
        ("user,time,item,Topics\nu,9,1,Sale", "id,topics\n1,Tea", [], "Sale"),
        ("user,time,item,category\nu,9,1,Sale", "id,title\n1,Tea", [], "Sale"),
        ("user,time,category\nu,9,Sale", "id,topics\n1,Tea", [], "Sale"),
    ],
)
def test_a_guessed_column_gives_way_to_the_catalogs_topics(
    save, tmp_path, log, catalog, options, topic
):
    done = tastedrift(
        "run", save(log), "--catalog", save(catalog, "items"), "--out", tmp_path, *options
    )
    (profile,) = read_lines(tmp_path / "profiles.jsonl")
    assert [one["topic"] for one in profile["primary"]] == [topic]
    assert ("--field topics=category" in done.stderr) == (topic == "Tea")
