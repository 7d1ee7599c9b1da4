ALTER TABLE checkouts ADD written TEXT;  -- the remote before aliases are resolved
ALTER TABLE checkouts ADD made INTEGER;  -- when the folder was made at the latest, in nanoseconds
ALTER TABLE checkouts ADD node TEXT;  -- the folder's own inode; with it, `made` is exact
ALTER TABLE checkouts ADD family TEXT;  -- shared by clones that are one project only because of their remote
ALTER TABLE checkouts ADD apart INTEGER NOT NULL DEFAULT 0;  -- a project of its own, though inside another's folder
UPDATE checkouts SET
    written = remote,
    made = (SELECT CAST(max(recorded) * 1e9 AS INTEGER) FROM memories WHERE project = checkouts.project),
    family = iif(born IS NULL, NULL, project || ' ' || coalesce(remote, born));

-- Other names by which settings may refer to each project: from its splits, joins and renames.
CREATE TABLE former_names (
    project INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;

-- The folders in which each memory was saved or said, by which it follows its side of a split.
CREATE TABLE saved_in (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    folder TEXT NOT NULL,
    PRIMARY KEY (memory, folder)
) STRICT, WITHOUT ROWID;
INSERT INTO saved_in
    SELECT num, folder FROM memories JOIN (
        SELECT project, folder FROM checkouts WHERE folder IS NOT NULL GROUP BY project HAVING count(*) = 1
    ) USING (project);
INSERT INTO saved_in
    SELECT num, folder FROM memories JOIN conversations ON conversations.id = session
    WHERE num NOT IN (SELECT memory FROM saved_in);

-- When a split last took a memory to another project. In a sync, the later move wins.
CREATE TABLE moves (memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, at REAL NOT NULL) STRICT;
