import java.util.List;
import org.apache.poi.hssf.usermodel.HSSFWorkbook;
import org.apache.poi.ss.usermodel.Workbook;
import org.apache.poi.xssf.usermodel.XSSFWorkbook;

/** Apache POI: fits columns to their text, which it measures with the machine's fonts. */
final class Columns {
    public static void main(String[] arguments) throws Exception {
        // Without a back end, Log4j prints a complaint that has the time in it.
        System.setProperty("log4j.provider", "org.apache.logging.log4j.simple.internal.SimpleProvider");
        fit(new HSSFWorkbook());
        fit(new XSSFWorkbook());
    }

    private static void fit(Workbook workbook) throws Exception {
        try (workbook) {
            var sheet = workbook.createSheet();
            var row = sheet.createRow(0);
            for (String text : List.of("sum", "Quarterly totals by region", "iiiiiiii", "WWWWWWWW")) {
                int column = row.getPhysicalNumberOfCells();
                row.createCell(column).setCellValue(text);
                sheet.autoSizeColumn(column);
                System.out.println(text + ": " + sheet.getColumnWidth(column));
            }
        }
    }
}
