import os
from itertools import count
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from adbc_driver_postgresql import dbapi

from tests.sources import server

_NUMBERS = count()


@pytest.fixture(scope="session")
def socket_folder():
    if not server.programs():
        assert not os.environ.get("FAROUT_NEEDS_POSTGRES"), "PostgreSQL's server is not installed"
        pytest.skip("needs PostgreSQL's server programs (initdb and pg_ctl)")
    with server.running() as folder:
        yield folder


class Database:
    def __init__(self, folder, name):
        self.place = f"{quote(folder, safe='')}:5432/{name}"
        self.address = f"postgresql://ada:{quote(server.PASSWORD, safe='')}@{self.place}"

    def run(self, *statements):
        with dbapi.connect(self.address, autocommit=True) as connection, connection.cursor() as cursor:
            for sql in statements:
                cursor.adbc_statement.set_sql_query(sql)
                cursor.adbc_statement.execute_update()

    def rows(self, sql):
        with dbapi.connect(self.address) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    def add(self, name, table):
        with dbapi.connect(self.address, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest(name, table)


@pytest.fixture
def postgres(socket_folder):
    """An empty database of the test's own."""
    name = f"shop{next(_NUMBERS)}"
    Database(socket_folder, "postgres").run(f"CREATE DATABASE {name}")
    return Database(socket_folder, name)


@pytest.fixture
def orders():
    """Twelve batches of orders, with a fault of several kinds."""
    rng, rows = np.random.default_rng(0), 1200
    frame = pd.DataFrame({"order_id": np.arange(5000, 5000 + rows)})
    frame["placed"] = pd.Timestamp("2025-03-01") + pd.to_timedelta(np.sort(rng.choice(10**7, rows)), "s")
    frame["status"] = rng.choice(["delivered", "returned", "pending"], rows)
    frame["net"], frame["tax"] = rng.normal(200, 30, rows).round(2), rng.normal(20, 3, rows).round(2)
    frame["gross"], frame["items"] = (frame.net + frame.tax).round(2), rng.poisson(6, rows)
    frame["weight"], frame["batch"] = (
        rng.normal(5, 1, rows).round(2),
        [f"b{n // 100 + 1}" for n in range(rows)],
    )
    frame.loc[[17, 450], "weight"] = np.nan
    frame.loc[1033, "weight"], frame.loc[215, "status"], frame.loc[640, "items"] = 480.25, "delivred", 700
    frame.loc[808, "gross"] = (frame.gross[808] + 25).round(2)
    return frame
