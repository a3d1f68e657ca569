/** The first halves of PostgreSQL advisory lock keys, chosen not to meet those of other programs. */
export const LOCKS = { migrations: 0x7467_0001, installation: 0x7467_0002, project: 0x7467_0003, log: 0x7467_0004 };
