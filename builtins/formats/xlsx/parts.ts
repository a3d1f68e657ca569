// The fixed parts of a workbook of one sheet.
import type { ColumnKind, FileColumn } from "../../../extend.ts";

export const SHEET_PART = "xl/worksheets/sheet1.xml";
/** The places of the cells' styles in `styles.xml`. */
export const STYLES = { header: 1, date: 2, timestamp: 3, milliseconds: 4, integer: 5 };

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATION = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const MARK = "Tidegate ";
const MAX_COMMENT_BYTES = 65_535;
/** Wide enough for a time with its milliseconds. Excel shows #### for a date that does not fit. */
const COLUMN_WIDTH = 23;

/**
 * The archive's comment. It marks a workbook that nobody has saved since a sync wrote it, and keeps the kinds of its
 * columns for the next append.
 */
export function commentFor(columns: FileColumn[]): string {
  const comment = MARK + columns.map(({ kind = "" }) => kind).join();
  return comment.length > MAX_COMMENT_BYTES ? MARK : comment;
}

/** `undefined` if another program saved the workbook last. */
export function kindsIn(comment: string): (ColumnKind | undefined)[] | undefined {
  if (!comment.startsWith(MARK)) return undefined;
  const kinds = comment.slice(MARK.length).split(",");
  return kinds.map((kind) => (kind || undefined) as ColumnKind | undefined);
}

export function sheetStart(columns: number): string {
  const frozenHeader = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';
  const widths = `<cols><col min="1" max="${columns || 1}" width="${COLUMN_WIDTH}" customWidth="1"/></cols>`;
  const views = `<sheetViews><sheetView workbookViewId="0">${frozenHeader}</sheetView></sheetViews>`;
  return `${XML}<worksheet xmlns="${MAIN}">${views}${widths}<sheetData>`;
}

export const SHEET_END = "</sheetData></worksheet>";

function relations(...targets: [type: string, target: string][]): string {
  const list = targets.map(
    ([type, to], at) => `<Relationship Id="rId${at + 1}" Type="${RELATION}/${type}" Target="${to}"/>`,
  );
  return `${XML}<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${list.join("")}</Relationships>`;
}

/** `sheetName` is escaped already. */
export function fixedParts(sheetName: string): Record<string, string> {
  const style = (format: number, font = 0): string =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;
  return {
    "[Content_Types].xml": `${XML}<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="${CONTENT}.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="${CONTENT}.styles+xml"/>
<Override PartName="/${SHEET_PART}" ContentType="${CONTENT}.worksheet+xml"/>
</Types>`,
    "_rels/.rels": relations(["officeDocument", "xl/workbook.xml"]),
    "xl/_rels/workbook.xml.rels": relations(["worksheet", "worksheets/sheet1.xml"], ["styles", "styles.xml"]),
    "xl/workbook.xml": `${XML}<workbook xmlns="${MAIN}" xmlns:r="${RELATION}">
<bookViews><workbookView/></bookViews>
<sheets><sheet name="${sheetName}" sheetId="1" r:id="rId1"/></sheets>
</workbook>`,
    "xl/styles.xml": `${XML}<styleSheet xmlns="${MAIN}">
<numFmts count="3">
<numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/>
<numFmt numFmtId="166" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss.000"/>
</numFmts>
<fonts count="2">
<font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font>
</fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="6">${style(0)}${style(0, 1)}${style(164)}${style(165)}${style(166)}${style(1)}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>`,
  };
}
