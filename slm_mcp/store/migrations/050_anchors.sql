-- Links from notes to code. The code itself is known only by hashes.
CREATE TABLE anchors (
    num INTEGER PRIMARY KEY,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL REFERENCES projects,
    origin TEXT NOT NULL,  -- named (in the text), hand, or removed (by hand, and not to be made again)
    path TEXT NOT NULL,
    qualified TEXT NOT NULL,
    digest INTEGER NOT NULL,  -- of the code when the note was last known to hold
    sketch BLOB NOT NULL,
    strangers BLOB NOT NULL,
    file_digest INTEGER NOT NULL  -- while the whole file is the same, the graph need not be asked
) STRICT;
CREATE INDEX anchors_by_memory ON anchors (memory);
CREATE INDEX anchors_by_path ON anchors (project, path, file_digest);

-- A name that is erased from a note must not live on here.
CREATE TRIGGER anchors_follow_text AFTER UPDATE OF text ON memories WHEN old.text != new.text BEGIN
    DELETE FROM anchors WHERE memory = new.num AND origin != 'hand';
END;
