/** How the operating system keeps a command from a path. What holds for a folder holds for all that is in it. */
export type Protection = 'hidden' | 'read-only'

/** The files that a command may not read or change, whatever else it may do. All paths are absolute and real. */
export type Guard = {
  /** Equal for guards that protect the same, so that what was found on disk can be kept between commands. */
  key: string
  /** Known without a search, and made afresh for each command. They need not exist. */
  fixed: { path: string; protection: Protection }[]
  /** The folders in which `protectionOf` has to be asked about each entry. */
  roots: string[]
  /** Quick. `skip` is for a folder with nothing to protect in it. */
  protectionOf(path: string, isFolder: boolean): Protection | 'skip' | undefined
}

/** What one command is granted: the mode and the rules, in the terms of the sandbox. */
export type Rights = {
  /**
   * The workspace, the folders of `--add-dir`, and the repository's git folder where that lies elsewhere. One of these
   * or of `readable` that lies inside a hidden folder stays open, as a session's worktree does inside our own home.
   */
  folders: string[]
  /** Further folders and files that it may read: skills, and what a `Read` rule allows. They need not exist. */
  readable: string[]
  guard: Guard
} & (
  | {
      /**
       * Nobody was asked. Of the user's home it sees only toolchains, it has a private temp folder, and it reaches no
       * unix socket of the host's and only the session's own loopback.
       */
      reach: 'confined'
      /** Whether it may write in `folders` and to tool caches. */
      write: boolean
      /** The hosts that it may connect to. `*.example.com` means the subdomains. */
      hosts: string[]
      /** Those of them that a deny or ask rule covers, each with its subdomains. */
      barredHosts: string[]
    }
  /** A person, a rule or a bypass mode allowed it. It runs as the user would run it, but for `guard`. */
  | { reach: 'open' }
)
