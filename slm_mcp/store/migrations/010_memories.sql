-- Times are seconds since the epoch. `num` is a row's key inside this file; `id` is what users see.

CREATE TABLE facts (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

CREATE TABLE projects (num INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL) STRICT;
INSERT INTO projects VALUES (0, 'global'), (1, 'no project');

CREATE TABLE checkouts (
    project INTEGER NOT NULL REFERENCES projects,
    folder TEXT UNIQUE,  -- null once another repository has taken its place
    born INTEGER,
    inode TEXT,
    remote TEXT
) STRICT;

CREATE TABLE memories (
    num INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL REFERENCES projects,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    source TEXT NOT NULL,
    speaker TEXT,
    session TEXT,
    branch TEXT,
    ref TEXT,
    key TEXT,
    replaces TEXT,
    at REAL NOT NULL,
    recorded REAL NOT NULL,
    ended REAL,
    confirmed REAL,
    confirmations INTEGER NOT NULL,
    importance REAL NOT NULL,
    pinned INTEGER NOT NULL,
    length INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    origin INTEGER,
    tags TEXT NOT NULL,
    text TEXT NOT NULL  -- last, so that reading the other columns skips its overflow pages
) STRICT;
CREATE INDEX memories_by_time ON memories (project, at);
CREATE INDEX memories_by_session ON memories (project, session) WHERE session IS NOT NULL;
CREATE INDEX memories_by_origin ON memories (origin) WHERE origin IS NOT NULL;
CREATE INDEX memories_by_predecessor ON memories (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX notes_by_digest ON memories (project, digest) WHERE kind != 'episode';
CREATE INDEX notes_by_key ON memories (project, key) WHERE key IS NOT NULL;

CREATE TABLE links (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    kind TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (memory, kind, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, kind);

-- Terms are written as `project:term`, which keeps each project's postings and statistics apart.
CREATE VIRTUAL TABLE keywords USING fts5 (
    terms, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '_:'"
);
CREATE VIRTUAL TABLE postings USING fts5vocab (keywords, instance);

CREATE TABLE models (num INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE vectors (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    model INTEGER NOT NULL REFERENCES models,
    bits INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;

CREATE TABLE jobs (
    kind TEXT NOT NULL,
    target INTEGER NOT NULL,
    queued REAL NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, target)
) STRICT, WITHOUT ROWID;

-- What must not come back when an old transcript or export is read again.
CREATE TABLE erased (id TEXT PRIMARY KEY, project INTEGER NOT NULL, origin INTEGER) STRICT, WITHOUT ROWID;
CREATE INDEX erased_by_origin ON erased (origin) WHERE origin IS NOT NULL;

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    actor TEXT NOT NULL,
    hash BLOB NOT NULL
) STRICT;
