// Which statements end a MySQL or MariaDB transaction. Each is known by its first words.

const COMMITS = new RegExp(
  `^(${[
    "(create|drop)(?!( or replace)? temporary| prepare)",
    "alter|rename|truncate|grant|revoke|install|uninstall|import",
    "set (password|default role)",
    "lock|backup",
    "analyze( local| no_write_to_binlog)? tables?",
    "check|optimize|repair|flush|reset|cache index|load index",
    "start|stop|change|shutdown|xa",
  ].join("|")})( |$)`,
);

const NEVER_COMMITS =
  /^(select|with|insert|replace|update|delete|do|show|use|values|table|savepoint|release|rollback|load|create|drop|set(?! statement))( |$)/;

export function commitsImplicitly(words: string[]): boolean | "maybe" {
  const start = words.slice(0, 4).join(" ");
  if (COMMITS.test(start) || (words[0] === "set" && words.includes("autocommit"))) return true;
  // CALL, EXECUTE, a compound statement and a /*! comment all run statements that cannot be seen from here.
  return NEVER_COMMITS.test(start) ? false : "maybe";
}
