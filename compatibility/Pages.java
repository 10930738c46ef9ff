import java.awt.Color;
import java.io.File;
import javax.imageio.ImageIO;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.apache.pdfbox.pdmodel.PDPageContentStream;
import org.apache.pdfbox.pdmodel.font.PDType1Font;
import org.apache.pdfbox.pdmodel.font.Standard14Fonts;
import org.apache.pdfbox.pdmodel.graphics.image.JPEGFactory;
import org.apache.pdfbox.rendering.PDFRenderer;

/** PDFBox: writes a page with text and a CMYK shape, then one with a JPEG of the first, and renders both. */
final class Pages {
    public static void main(String[] arguments) throws Exception {
        var file = new File("pages.pdf");
        try (var document = new PDDocument()) {
            document.addPage(new PDPage());
            try (var page = new PDPageContentStream(document, document.getPage(0))) {
                page.setNonStrokingColor(0.1f, 0.8f, 0.3f, 0.05f);
                page.addRect(50, 500, 300, 120);
                page.fill();
                page.setNonStrokingColor(Color.BLUE);
                page.beginText();
                page.setFont(new PDType1Font(Standard14Fonts.FontName.HELVETICA), 28);
                page.newLineAtOffset(60, 700);
                page.showText("Quarterly totals");
                page.endText();
            }
            var picture = JPEGFactory.createFromImage(document, new PDFRenderer(document).renderImage(0));
            document.addPage(new PDPage());
            try (var page = new PDPageContentStream(document, document.getPage(1))) {
                page.drawImage(picture, 40, 40, 250, 330);
            }
            document.save(file);
        }
        try (var document = Loader.loadPDF(file)) {
            for (int page = 0; page < document.getNumberOfPages(); page++) {
                ImageIO.write(new PDFRenderer(document).renderImageWithDPI(page, 96), "png", new File(page + ".png"));
            }
        }
    }
}
