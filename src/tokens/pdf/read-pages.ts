import { PDF } from "@libpdf/core";
import { limitWork } from "./limit-work.js";

interface PdfPages {
  /** How many pages the page tree leads to. */
  readonly pages: number;
  /** Whether the file declares the same number. If not, pages may have been lost to damage or to the limit on work. */
  readonly isConsistent: boolean;
}

/**
 * Returns `undefined` for a file that is beyond repair, needs a password, or would take too much work. It never throws.
 */
export async function readPdfPages(file: Uint8Array): Promise<PdfPages | undefined> {
  try {
    const pdf = await limitWork(file, (bytes) => PDF.load(bytes));
    const pages = pdf.getPageCount();
    // The work limit no longer applies here, so touch only objects that loading has already parsed.
    const root = pdf.getCatalog().getRef("Pages");
    const tree = root && pdf.getObject(root);
    const declared = tree?.type === "dict" ? tree.getNumber("Count")?.value : undefined;
    return { pages, isConsistent: pages > 0 && pages === declared };
  } catch {
    return undefined;
  }
}
