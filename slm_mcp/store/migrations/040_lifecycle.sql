-- Days (since the epoch, UTC) on which a project was worked on. Memories age by these alone.
CREATE TABLE active_days (
    project INTEGER NOT NULL REFERENCES projects,
    day INTEGER NOT NULL,
    PRIMARY KEY (project, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE usage (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    uses INTEGER NOT NULL,  -- days on which it was used
    used REAL NOT NULL
) STRICT;

-- Each judge's latest word on a memory, so that saying it twice counts once.
CREATE TABLE verdicts (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    judge TEXT NOT NULL,
    weight REAL NOT NULL,
    PRIMARY KEY (memory, judge)
) STRICT, WITHOUT ROWID;

-- The sums of those verdicts, which outlast the memories: erasing a false note does not clear its source.
CREATE TABLE trust (source TEXT PRIMARY KEY, good REAL NOT NULL, bad REAL NOT NULL) STRICT, WITHOUT ROWID;

-- What a note says that some attribute of some entity is. Subject and value are fingerprints.
CREATE TABLE claims (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL REFERENCES projects,
    subject INTEGER NOT NULL,
    value INTEGER NOT NULL,
    denied INTEGER NOT NULL,
    is_change INTEGER NOT NULL,
    by_user INTEGER NOT NULL
) STRICT;
CREATE INDEX claims_by_subject ON claims (project, subject, by_user);

-- The point from which a model's vectors are measured when they are compressed.
CREATE TABLE centres (model INTEGER PRIMARY KEY REFERENCES models, data BLOB NOT NULL) STRICT;
