-- This file holds no text of the user's: only ids, numbers, and names from fixed lists.

CREATE TABLE facts (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

CREATE TABLE sightings (
    project INTEGER NOT NULL,
    topic TEXT NOT NULL,
    choice TEXT NOT NULL,
    occasion TEXT NOT NULL,  -- a memory's id, or the fingerprint of a tool call
    way TEXT NOT NULL,
    favoured INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (project, topic, choice, occasion)
) STRICT;

CREATE TABLE dismissed (project INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (project, id)) STRICT, WITHOUT ROWID;

-- One of a search's results was found useful, or not. The arrays have a row for each result.
CREATE TABLE signals (
    num INTEGER PRIMARY KEY AUTOINCREMENT,
    search TEXT NOT NULL,
    memory TEXT NOT NULL,
    layout INTEGER NOT NULL,  -- fingerprint of the features' names
    place INTEGER NOT NULL,
    weight REAL NOT NULL,
    scores BLOB NOT NULL,
    features BLOB NOT NULL,
    UNIQUE (search, memory)
) STRICT;
