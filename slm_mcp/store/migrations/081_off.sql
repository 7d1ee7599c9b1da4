-- Times when memory was off, for a conversation or else for a project and all that lies in its folder.
-- Nothing from within one is captured, however late it is read.
CREATE TABLE off_periods (
    conversation TEXT NOT NULL,  -- empty for a project
    folder TEXT NOT NULL,  -- empty for a conversation
    since REAL NOT NULL,
    until REAL,
    project INTEGER NOT NULL,
    PRIMARY KEY (conversation, folder, since)
) STRICT, WITHOUT ROWID;
INSERT OR REPLACE INTO off_periods
    SELECT coalesce(conversation, ''),
           iif(conversation IS NULL, coalesce((SELECT min(folder) FROM checkouts WHERE project = pauses.project), '?' || project), ''),
           since, until, project
    FROM pauses ORDER BY rowid;

-- Fingerprints of the ids of transcript records that were not captured, and must not be from a fork's copy either.
CREATE TABLE withheld (record INTEGER PRIMARY KEY) STRICT;
UPDATE conversations SET state = 'due', position = 0 WHERE EXISTS (
    SELECT 1 FROM pauses WHERE conversation = id OR conversation IS NULL AND pauses.project = conversations.project
);
DROP TABLE pauses;

-- Where the client was started. `folder` and `project` follow it from a folder of repositories into one of them.
ALTER TABLE conversations ADD launched TEXT NOT NULL DEFAULT '';
UPDATE conversations SET launched = folder;

-- The folders that a conversation's hooks reported, since not every transcript says.
CREATE TABLE visits (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    since REAL NOT NULL,
    folder TEXT NOT NULL
) STRICT;
CREATE INDEX visits_by_conversation ON visits (conversation);

INSERT OR REPLACE INTO jobs (kind, target, queued) SELECT 'update ledger', 0, unixepoch() FROM checkouts LIMIT 1;
