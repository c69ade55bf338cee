"""Both services, played by a server on loopback that can be told to misbehave."""

import io
import json
import os
import threading
import time
import zipfile
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsProcessingException
from support import Feedback, cells, raster, rows_of

from redstart.algorithms.downloads import transport
from redstart.processing_provider import settings

CATALOGUE_OF_LIFE = "7ddf754f-d193-4cc9-b351-99906754a03b"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        server.seen.append((address.path, query, self.headers["User-Agent"]))
        status, body = server.answer(address.path, query)
        fault = server.faults.pop(0) if server.faults else None
        status, body = {429: (429, b"slow down"), 503: (503, b"busy"), "page": (200, b"<html>")}.get(
            fault, (status, body)
        )
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        if server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(plugin, stored_settings, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.faults, server.cache, server.retry_after = [], [], tmp_path / "cache", "0"
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {settings.GBIF: address, settings.WORLDCLIM: address, settings.CACHE: server.cache}.items():
            monkeypatch.setitem(stored_settings, name, value)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_no_test_can_reach_the_live_services(plugin):
    assert not any(settings.setting(name).startswith("http") for name in (settings.GBIF, settings.WORLDCLIM))


@pytest.fixture
def gbif(server, data):
    def recorded(name):
        return json.loads((data / "gbif" / f"{name}.json").read_text(encoding="utf-8"))

    records = [row for page in (1, 2, 3) for row in recorded(f"occ_search_paging_{page}")["results"]]
    server.records = [row for row in records if "decimalLatitude" in row]
    server.match, server.count, server.recorded = recorded("v2_match_1"), len(server.records), recorded

    def answer(path, query):
        if path == "/v2/species/match":
            return 200, json.dumps(server.match).encode()
        start = int(query.get("offset", 0))
        end = start + int(query["limit"])
        page = {"count": server.count, "endOfRecords": end >= server.count, "results": server.records[start:end]}
        return 200, json.dumps(page).encode()

    server.answer = answer
    return server


def test_gbif_pages_through_faults_and_keeps_licences(run, gbif):
    gbif.faults += [429, None, 503, None, "cut", "page"]
    result = run("downloadgbif", SPECIES="Helianthus annuus & co", EXTENT="-125,-110,25,40 [EPSG:4326]")
    found, datasets = rows_of(result["OUTPUT"]), rows_of(result["DATASETS"])
    assert list(found["gbifID"]) == [row["gbifID"] for row in gbif.records] and found["license"].notna().all()
    assert datasets["records"].sum() == len(found) > 600 and found["_x"][0] == gbif.records[0]["decimalLongitude"]
    assert gbif.seen[0][1]["scientificName"] == "Helianthus annuus & co" and "Redstart" in gbif.seen[0][2]
    assert gbif.seen[-1][1]["decimalLongitude"] == "-125.000000,-110.000000" and gbif.seen[-1][1]["offset"] == "600"
    assert {query["checklistKey"] for _, query, _ in gbif.seen} == {CATALOGUE_OF_LIFE}
    assert all(agent.count("Redstart") == 1 for *_, agent in gbif.seen)


def test_gbif_follows_a_synonym_and_splits_at_the_date_line(run, gbif):
    gbif.match["acceptedUsage"], feedback = {"key": "77", "name": "Novum nomen"}, Feedback()
    run("downloadgbif", feedback, SPECIES="Old name", EXTENT="170,190,-20,0 [EPSG:4326]", LIMIT=5)
    assert "synonym" in feedback.text and "no random sample" in feedback.text and gbif.seen[-1][1]["taxonKey"] == "77"
    assert {q["decimalLongitude"] for _, q, _ in gbif.seen[1:]} == {"170.000000,180.000000", "-180.000000,-170.000000"}


@pytest.mark.parametrize(
    ("match", "count", "faults", "message"),
    [
        (3, 9, [], "knows no species"),
        (4, 9, [], "matches only the genus"),
        (9, 9, [], "matches only the class"),
        (1, 0, [], "has no record"),
        (1, 100_001, [], "gives at most 100,000"),
        (1, 9, [503] * 5, "cannot be reached"),
    ],
)
def test_gbif_refusals(run, gbif, tmp_path, match, count, faults, message):
    gbif.match, gbif.count, gbif.faults = gbif.recorded(f"v2_match_{match}"), count, list(faults)
    with pytest.raises(QgsProcessingException, match=message):
        run("downloadgbif", SPECIES="A b", OUTPUT=tmp_path / "out.gpkg")
    assert not list(tmp_path.iterdir())


def test_gbifs_own_error_text_is_passed_on(run, gbif, data):
    gbif.answer = lambda *_: (400, (data / "gbif/occ_search_error_2.txt").read_bytes())
    with pytest.raises(QgsProcessingException, match="refused the request: 334 is not valid"):
        run("downloadgbif", SPECIES="A b")
    assert len(gbif.seen) == 1


@pytest.fixture
def index(server):
    """A GBIF that searches the table `server.table`. Ranges include their ends, and no range finds a blank."""

    def answer(path, query):
        if path == "/v2/species/match":
            return 200, json.dumps(server.match).encode()
        start, limit, found = int(query.get("offset", 0)), int(query["limit"]), server.table
        if start + limit > 10_000:
            return 400, b"too deep"
        if limit and len(pages(server)) > server.most_pages:
            return 503, b"busy"
        for name in set(query) & set(found):
            if name == "datasetKey":
                found = found[found[name] == query[name]]
            else:
                found = found[found[name].between(*map(float, query[name].split(",")))]
        rows = json.loads(found[start : start + limit].to_json(orient="records"))
        page = {"count": len(found), "endOfRecords": start + limit >= len(found), "results": rows}
        if "facet" in query:
            counts = [{"name": name, "count": n} for name, n in found[query["facet"]].value_counts().items()]
            page["facets"] = [{"field": "DATASET_KEY", "counts": counts}]
        return 200, json.dumps(page).encode()

    usage = {"key": "K", "name": "Aus bus L.", "rank": "SPECIES"}
    server.answer, server.most_pages = answer, 10**6
    server.match = {"usage": usage, "diagnostics": {"matchType": "EXACT"}}
    return server


def pages(server):
    return [query for _, query, _ in server.seen if "offset" in query]


def records(*groups):
    """Each group is a count and the fields that differ from those of scattered, dated records."""
    random, frames = np.random.default_rng(0), []
    for size, fields in groups:
        x, y = random.uniform(-60, 60, (2, size)).round(1)
        usual = {"decimalLongitude": x, "decimalLatitude": y, "year": 2020, "datasetKey": "a"}
        dates = {"month": random.integers(1, 13, size), "day": random.integers(1, 29, size)}
        frames.append(pd.DataFrame({**usual, **dates, **fields}, range(size)))
    table = pd.concat(frames).sample(frac=1, random_state=0, ignore_index=True)
    return table.assign(key=table.index, gbifID=table.index.astype(str))


def downloaded(run, folder, feedback=None, **more):
    path = run("downloadgbif", feedback, SPECIES="Aus bus", OUTPUT=folder / "out.gpkg", **more)["OUTPUT"]
    return rows_of(path)


POINT = {"decimalLongitude": 0.0, "decimalLatitude": 45.0}
NO_DATE = dict.fromkeys(("year", "month", "day"), np.nan)


@pytest.mark.parametrize(
    "groups",
    [
        [(10_500, {}), (700, NO_DATE)],
        [(10_200, POINT), (50, {})],
        [(6000, {**POINT, **NO_DATE}), (5000, {**POINT, **NO_DATE, "datasetKey": "b"})],
    ],
    ids=["in one year or none", "at one point in one year", "at one point without dates"],
)
def test_a_large_search_is_split_and_gives_each_record_once(run, index, tmp_path, groups):
    index.table = records(*groups)
    assert sorted(downloaded(run, tmp_path)["gbifID"]) == sorted(index.table["gbifID"])
    assert len(pages(index)) < len(index.table) / 300 + 12 and not list(index.cache.iterdir())


def test_records_that_no_search_reaches_are_counted(run, index, tmp_path):
    index.table, feedback = records((10_000, {**POINT, **NO_DATE}), (20, {})), Feedback()
    assert len(downloaded(run, tmp_path, feedback)) == 9920
    assert "100 records could not be fetched" in feedback.text


def test_a_limit_is_shared_by_both_sides_of_the_date_line(run, index, tmp_path):
    index.table = records(*((n, {"decimalLongitude": x}) for n, x in ((300, 175.0), (100, -175.0), (50, 0.0))))
    for extent in ("170,190,-90,90", "-190,-170,-90,90"):
        found = downloaded(run, tmp_path, EXTENT=f"{extent} [EPSG:4326]", LIMIT=40)
        assert found["_x"].value_counts().to_dict() == {175: 30, -175: 10}


@pytest.mark.parametrize(
    ("meanwhile", "fetched"), [("nothing", 2), ("cancel", 2), ("damage", 5), ("eight days", 5), ("new record", 5)]
)
def test_a_download_goes_on_from_where_it_stopped(run, index, tmp_path, meanwhile, fetched):
    whole = records((1400, {}))
    index.table, index.most_pages = whole[1:], 3
    with pytest.raises(QgsProcessingException, match="go on from there"):
        downloaded(run, tmp_path, Feedback(cancel_at=60 if meanwhile == "cancel" else None))
    assert not (tmp_path / "out.gpkg").exists()
    for page in index.cache.rglob("*.json"):
        if meanwhile == "damage":
            page.write_bytes(page.read_bytes()[:500])
        elif meanwhile == "eight days":
            os.utime(page, (time.time() - 8 * 24 * 3600,) * 2)
    index.table, index.most_pages, index.seen = whole[int(meanwhile != "new record") :], 99, []
    assert list(downloaded(run, tmp_path)["gbifID"]) == list(index.table["gbifID"])
    assert len(pages(index)) == fetched and not list(index.cache.iterdir())


def test_too_many_requests_are_waited_out(run, index, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(transport, "_pause", waits.append)
    index.table, index.retry_after, index.faults = records((5, {})), "", [429] * 4 + [None, 503]
    assert len(downloaded(run, tmp_path)) == 5 and waits == [15, 30, 60, 120, 1]
    index.retry_after, index.faults = formatdate(time.time() + 3600, usegmt=True), [429]
    with pytest.raises(QgsProcessingException, match=r"too many requests\. Try again in \d\d minutes"):
        downloaded(run, tmp_path)


@pytest.mark.parametrize("note", ["Multiple equal matches for Aus bus", ""])
def test_a_homonym_is_named_as_one(run, index, tmp_path, note):
    others = [
        {"usage": {"name": name, "canonicalName": name[:7]}, "classification": [{"rank": "KINGDOM", "name": kingdom}]}
        for name, kingdom in (("Aus bus L.", "Plantae"), ("Aus bus Say, 1820", "Animalia"), ("Aus bos L.", "Fungi"))
    ]
    index.match = {"diagnostics": {"matchType": "NONE" if note else "HIGHERRANK", "note": note, "alternatives": others}}
    with pytest.raises(QgsProcessingException, match=r"homonym.*: Aus bus L. in Plantae and Aus bus Say, 1820 in Anim"):
        downloaded(run, tmp_path)


def test_records_carry_their_current_names(run, index, tmp_path):
    current = {"usage": {"name": "Aus bus L."}, "classification": [{"rank": "SPECIES", "name": "Aus bus"}]}
    index.table = records((2, {"species": "Vetus nomen", "classifications": [{CATALOGUE_OF_LIFE: current}] * 2}))
    assert downloaded(run, tmp_path)[["species", "scientificName"]].values.tolist() == [["Aus bus", "Aus bus L."]] * 2


def test_a_download_leaves_the_list_of_preprocessors_alone(run, index, tmp_path, monkeypatch):
    for name in ("setRequestPreprocessor", "removeRequestPreprocessor"):
        monkeypatch.setattr(QgsNetworkAccessManager, name, lambda _: pytest.fail("changed during a run"))
    index.table = records((5, {}))
    downloaded(run, tmp_path)
    assert index.seen[-1][2].endswith(" Redstart")


def test_only_geotiff_is_offered_under_both_names_of_the_hook(plugin):
    provider = QgsApplication.processingRegistry().providerById("redstart")
    offered = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert [extension for _, extension in offered] == provider.supportedOutputRasterLayerExtensions()
    assert {gdal.GetDriverByName(name).ShortName for name, _ in offered} == {"GTiff"}


# bio1 to bio19 of a Mediterranean place, and of a desert, whose zeros obey many a sum.
MILD = np.array([17, 11, 40, 600, 32, 4, 28, 11, 24, 25, 10, 500, 80, 2, 65, 220, 15, 20, 210])
DESERT = np.array([23, 15, 42, 750, 41, 5, 36, 22, 23, 31, 13, 0, 0, 0, 0, 0, 0, 0, 0])
TEXT_ORDER = [number - 1 for number in sorted(range(1, 20), key=str)]
PRESENT_TILE = "/climate/worldclim/2_1/tiles/tile/tile_{}_wc2.1_30s_bio.tif"
FUTURE_TILE = "/cmip6/tiles/MIROC6/ssp245/wc2.1_30s_bioc_MIROC6_ssp245_2041-2060_tile-{}.tif"


@pytest.fixture
def worldclim(server, tmp_path):
    def tiff(values, origin=(-180, 90), **more):
        return Path(raster(tmp_path / "served.tif", np.float32(values), origin, 2, nodata=-3.4e38, **more)).read_bytes()

    world, present = np.tile(np.arange(180.0), (90, 1)), io.BytesIO()
    with zipfile.ZipFile(present, "w") as archive:
        for name in sorted(f"wc2.1_10m_bio_{number}.tif" for number in range(1, 20)):
            archive.writestr(name, tiff(world + 1000 * int(name[14:-4])))
    future = tiff([world + 1000 * number + 2 for number in range(1, 20)], names=[f"wc2_{n}" for n in range(19)])
    files = {
        "/climate/worldclim/2_1/base/wc2.1_10m_bio.zip": present.getvalue(),
        "/cmip6/10m/MIROC6/ssp585/wc2.1_10m_bioc_MIROC6_ssp585_2041-2060.tif": future,
    }
    for tile, west in ((18, -30), (19, 0)):
        files[f"/climate/worldclim/2_1/tiles/tile/tile_{tile}_wc2.1_30s_elev.tif"] = tiff(
            np.full((15, 15), tile), (west, 60)
        )

    def add_tile(address, tile, bio):
        corner = (tile - 1) % 12 * 30 - 180, 90 - (tile - 1) // 12 * 30
        files[address.format(tile)] = tiff(np.broadcast_to(bio[:, None, None], (19, 15, 15)), corner)

    server.add_tile = add_tile
    server.answer = lambda path, _: (200, files[path]) if path in files else (404, b"")
    return server


AREA = "-10,10,30,40 [EPSG:4326]"


def test_present_and_future_match_by_name_and_are_cached(run, worldclim):
    present = run("downloadworldclim", EXTENT=AREA)["LAYERS"]
    future = run("downloadworldclim", EXTENT=AREA, CLIMATE_MODEL="MIROC6", SSP="585")["LAYERS"]
    assert [Path(p).stem for p in present] == [Path(p).stem for p in future] == [f"bio{n}" for n in range(1, 20)]
    np.testing.assert_array_equal(cells(present[9]), np.tile(10_085 + np.arange(10), (5, 1)))
    np.testing.assert_array_equal(cells(future[9]), cells(present[9]) + 2)
    pacific = run("downloadworldclim", EXTENT="176,184,0,2 [EPSG:4326]")["LAYERS"]
    assert cells(pacific[0]).tolist() == [[1178, 1179, 1000, 1001]] and len(worldclim.seen) == 2


def test_the_finest_resolution_fetches_only_its_tiles(run, worldclim):
    (path,) = run("downloadworldclim", EXTENT=AREA, RESOLUTION="30s", VARIABLE="elev")["LAYERS"]
    assert cells(path)[0].tolist() == [18] * 5 + [19] * 5 and len(worldclim.seen) == 2


@pytest.mark.parametrize("fault", ["cut", "page", "cancel"])
def test_a_broken_download_leaves_nothing_that_looks_whole(run, worldclim, tmp_path, fault):
    worldclim.faults += [fault] * 5
    with pytest.raises(QgsProcessingException, match="Cancelled" if fault == "cancel" else "cannot be reached"):
        run("downloadworldclim", Feedback(cancel_at=1 if fault == "cancel" else None), FOLDER=tmp_path / "out")
    assert not list(worldclim.cache.iterdir()) and not (tmp_path / "out").exists()
    worldclim.faults[:] = [fault]
    assert len(run("downloadworldclim", EXTENT=AREA)["LAYERS"]) == 19


def test_a_scenario_that_does_not_exist(run, worldclim):
    for model, message in (("MIROC6", "Not every combination exists"), ("../x", "not a climate model")):
        with pytest.raises(QgsProcessingException, match=message):
            run("downloadworldclim", CLIMATE_MODEL=model, SSP="126")


def first_rows(run, extent, **more):
    """Predictors × cells."""
    paths = run("downloadworldclim", EXTENT=f"{extent} [EPSG:4326]", RESOLUTION="30s", **more)["LAYERS"]
    assert [Path(path).stem for path in paths] == [f"bio{n}" for n in range(1, 20)]
    return np.array([cells(path)[0] for path in paths])


@pytest.mark.parametrize("bio", [MILD, DESERT])
@pytest.mark.parametrize(("address", "model"), [(PRESENT_TILE, ""), (FUTURE_TILE, "MIROC6")])
def test_each_tiles_bands_are_named_by_their_values(run, worldclim, address, model, bio):
    worldclim.add_tile(address, 18, bio[TEXT_ORDER])
    worldclim.add_tile(address, 19, bio)
    np.testing.assert_array_equal(first_rows(run, "-2,2,32,34", CLIMATE_MODEL=model).T, [bio, bio])
    assert len(worldclim.seen) == 2


def test_bands_in_an_unknown_order_are_refused_and_not_cached(run, worldclim):
    worldclim.add_tile(PRESENT_TILE, 19, MILD[::-1])
    with pytest.raises(QgsProcessingException, match="which band is which"):
        first_rows(run, "2,4,32,34")
    assert not list(worldclim.cache.iterdir())


@pytest.mark.parametrize(("present", "empty"), [(18, False), (19, False), (18, True)])
def test_a_missing_or_empty_tile_over_land_is_an_error(run, worldclim, tmp_path, present, empty):
    worldclim.add_tile(PRESENT_TILE, present, MILD)
    if empty:
        worldclim.add_tile(PRESENT_TILE, 19, MILD * np.nan)
    with pytest.raises(QgsProcessingException, match=f"tile {37 - present} is missing or empty"):
        first_rows(run, "-10,10,30,40", FOLDER=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_missing_tile_of_open_sea_is_nodata_in_a_map_of_the_full_size(run, worldclim):
    worldclim.add_tile(PRESENT_TILE, 52, MILD)
    np.testing.assert_array_equal(first_rows(run, "-94,-70,-50,-40")[0], [np.nan] * 2 + [17] * 10)
    with pytest.raises(QgsProcessingException, match="open sea"):
        first_rows(run, "-140,-100,-50,-40")


@pytest.mark.parametrize("extent", ["176,184,-20,-16", "-184,-176,-20,-16"])
def test_tiles_meet_at_the_date_line(run, worldclim, extent):
    worldclim.add_tile(PRESENT_TILE, 48, MILD)
    worldclim.add_tile(PRESENT_TILE, 37, DESERT[TEXT_ORDER])
    assert first_rows(run, extent)[1].tolist() == [11, 11, 15, 15]


def test_an_area_across_greenwich_and_the_date_line_is_whole(run, worldclim):
    path = run("downloadworldclim", EXTENT="-10,190,0,2 [EPSG:4326]")["LAYERS"][0]
    assert cells(path)[0].tolist() == [1000 + column % 180 for column in range(85, 185)]


def test_a_damaged_file_in_the_cache_is_fetched_again(run, worldclim):
    worldclim.add_tile(PRESENT_TILE, 19, MILD)
    first_rows(run, "2,4,32,34")
    (cached,) = worldclim.cache.iterdir()
    cached.write_bytes(cached.read_bytes()[:3000])
    np.testing.assert_array_equal(first_rows(run, "2,4,32,34")[:, 0], MILD)
