import type { Database } from '../platform/sqlite.js'
import { OneworksError } from '../protocol/errors.js'

/** Step n takes format n to n + 1. A released step never changes: append a new one. */
export const MIGRATIONS: string[] = [
  `CREATE TABLE sessions (
     id TEXT PRIMARY KEY,
     name TEXT,
     title TEXT NOT NULL,
     cwd TEXT NOT NULL,
     project TEXT NOT NULL,
     native_id TEXT,
     parent_id TEXT REFERENCES sessions (id) ON DELETE SET NULL,
     origin TEXT NOT NULL,
     fresh_only TEXT,
     options TEXT NOT NULL,
     rules TEXT NOT NULL,
     usage TEXT,
     updated_at TEXT NOT NULL
   );
   CREATE INDEX sessions_by_time ON sessions (updated_at);
   CREATE INDEX sessions_by_project ON sessions (project, updated_at);
   CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
   CREATE UNIQUE INDEX sessions_by_name ON sessions (name, project) WHERE name IS NOT NULL;
   CREATE TABLE events (
     session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
     seq INTEGER NOT NULL,
     type TEXT NOT NULL,
     at TEXT NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (session_id, seq)
   );
   CREATE INDEX mcp_events ON events (session_id, seq) WHERE type = 'mcp';
   CREATE TABLE turns (
     number INTEGER PRIMARY KEY,
     session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
     id TEXT NOT NULL,
     seq INTEGER NOT NULL,
     end_seq INTEGER,
     status TEXT NOT NULL,
     UNIQUE (session_id, id)
   );
   CREATE INDEX open_turns ON turns (status) WHERE status IN ('queued', 'running');
   CREATE VIRTUAL TABLE turn_words USING fts5 (words, content = '', contentless_delete = 1);
   -- Few, large merges, for the sake of imports.
   INSERT INTO turn_words (turn_words, rank) VALUES ('automerge', 16), ('crisismerge', 64), ('hashsize', 16000000);
   CREATE TABLE imports (
     native_id TEXT PRIMARY KEY,
     session_id TEXT NOT NULL UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
     database_folder TEXT NOT NULL,
     sessions_folder TEXT NOT NULL,
     parent_native_id TEXT,
     stamp TEXT NOT NULL,
     messages INTEGER NOT NULL
   ) WITHOUT ROWID;
   CREATE INDEX imports_by_parent ON imports (parent_native_id) WHERE parent_native_id IS NOT NULL;`,
  `ALTER TABLE sessions ADD COLUMN facts TEXT NOT NULL DEFAULT '{}';
   CREATE INDEX job_events ON events (session_id, seq) WHERE type = 'job';
   ALTER TABLE turns ADD COLUMN unindexed_from INTEGER;
   ALTER TABLE turns ADD COLUMN index_parts INTEGER NOT NULL DEFAULT 1;
   CREATE INDEX unindexed_turns ON turns (number) WHERE unindexed_from IS NOT NULL;
   ALTER TABLE turns ADD COLUMN began INTEGER NOT NULL DEFAULT 1;
   UPDATE turns SET began = 0 WHERE end_seq IS NULL AND status != 'running';
   CREATE INDEX begun_turns ON turns (session_id) WHERE began;`,
  `-- A purge merges the index in short steps. FTS5's own merges after deletions are long ones.
   INSERT INTO turn_words (turn_words, rank) VALUES ('deletemerge', 0);
   CREATE TABLE IF NOT EXISTS dropped_words (row INTEGER PRIMARY KEY);
   CREATE TABLE IF NOT EXISTS dropped_events (
     session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
     first_seq INTEGER NOT NULL,
     last_seq INTEGER NOT NULL
   );`,
]

export function migrate(db: Database, path: string, migrations: string[] = MIGRATIONS): void {
  const format = db.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
  if (format > migrations.length) {
    throw new OneworksError(
      'database_newer',
      `${path} was written by a newer release (format ${format}; this one reads up to ${migrations.length}).`,
      'Upgrade oneworks-cline. The file has not been changed.',
    )
  }
  if (format === migrations.length) return
  db.transaction(() => {
    for (const step of migrations.slice(format)) db.exec(step)
    db.exec(`PRAGMA user_version = ${migrations.length}`)
  })
}
