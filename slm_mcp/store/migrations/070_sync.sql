-- The remote's folder for each project. A joined project has several.
CREATE TABLE sync_folders (folder TEXT PRIMARY KEY, project INTEGER NOT NULL REFERENCES projects) STRICT, WITHOUT ROWID;

-- A memory's file as it was after the last sync: the common ancestor of the next merge.
CREATE TABLE sync_bases (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    blob TEXT NOT NULL,
    state TEXT NOT NULL
) STRICT;

-- Ids that a remote has held. They outlast their memories, since an erasure must follow them there.
CREATE TABLE synced (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The user's own notes that `share` has written into a repository.
CREATE TABLE shared (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL REFERENCES projects,
    path TEXT NOT NULL,
    PRIMARY KEY (memory, project)
) STRICT, WITHOUT ROWID;

CREATE INDEX memories_from_repository ON memories (project, ref) WHERE source = 'repository';
