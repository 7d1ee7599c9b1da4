CREATE TABLE token_use (
    day TEXT NOT NULL,
    mode TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (day, mode)
) STRICT, WITHOUT ROWID;

-- What the language model has yet to read. It is filled only while one is turned on.
CREATE TABLE readings (
    task TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (memory, task)
) STRICT, WITHOUT ROWID;
