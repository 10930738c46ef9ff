import java.awt.*;
import java.awt.color.*;
import java.awt.font.*;
import java.awt.geom.*;
import java.awt.image.*;
import java.io.*;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Uses each of AWT's C libraries. With an argument, it only asks for a font. */
public class Main {
    /** A build may try this initializer, and must not keep the outcome. */
    static class Early {
        static final String VALUE = compute();

        static String compute() {
            try {
                return new Kernel(1, 1, new float[] {1}).getWidth() + " " + new Font(Font.SERIF, Font.BOLD, 9);
            } catch (LinkageError error) {
                return error.getClass().getName();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            show("text", Main::text);
            return;
        }
        // This image is older than the libraries.
        var image = new BufferedImage(64, 48, BufferedImage.TYPE_INT_RGB);
        show("png", () -> digest(ImageIO.read(new ByteArrayInputStream(encode(image, "png")))));
        show("desktop", () -> Desktop.isDesktopSupported() + " " + GraphicsEnvironment.isHeadless());
        show("window", () -> new Frame());
        show("racing", () -> IntStream.range(0, 4).parallel().mapToObj(type -> digest(paint(new BufferedImage(64, 48, type + 1)))).toList());
        show("shapes", () -> digest(paint(image)));
        show("early", () -> Early.VALUE);
        show("text", Main::text);
        show("jpeg", () -> digest(ImageIO.read(new ByteArrayInputStream(encode(image, "jpeg")))));
        show("damaged jpeg", () -> ImageIO.read(new ByteArrayInputStream(new byte[] {-1, -40, -1, 2, 0, 0})));
        show("toolkit", () -> new javax.swing.ImageIcon(encode(image, "jpeg")).getIconWidth());
        show("gray", () -> digest(new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null)));
        show("damaged profile", () -> {
            byte[] profile = ICC_Profile.getInstance(ColorSpace.CS_sRGB).getData();
            Arrays.fill(profile, 128, profile.length, (byte) -1);
            return ICC_Profile.getInstance(profile);
        });
        show("blur", () -> digest(new ConvolveOp(new Kernel(2, 2, new float[] {.25f, .25f, .25f, .25f})).filter(image, null)));
        show("scale", () -> digest(new AffineTransformOp(AffineTransform.getScaleInstance(1.5, .7), AffineTransformOp.TYPE_BICUBIC).filter(image, null)));
    }

    static BufferedImage paint(BufferedImage image) {
        Graphics2D graphics = image.createGraphics();
        graphics.setPaint(new GradientPaint(0, 0, Color.ORANGE, 64, 48, Color.BLUE));
        graphics.fillRect(2, 2, 60, 40);
        graphics.setColor(new Color(0x8020c040, true));
        graphics.drawLine(0, 47, 63, 0);
        System.gc();
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.fill(new Ellipse2D.Double(5.5, 7.25, 40, 30));
        graphics.drawImage(image.getSubimage(0, 0, 16, 16), 40, 20, 20, 24, null);
        return image;
    }

    static String text() {
        var image = new BufferedImage(120, 30, BufferedImage.TYPE_INT_ARGB);
        Graphics2D graphics = image.createGraphics();
        graphics.setFont(new Font(Font.SERIF, Font.BOLD, 16));
        graphics.drawString("7 apples", 2, 20);
        var layout = new TextLayout("office \u05e9\u05dc\u05d5\u05dd", graphics.getFont(), new FontRenderContext(null, true, true));
        return digest(image) + " " + layout.getAdvance() + " " + layout.getOutline(null).getBounds();
    }

    static byte[] encode(BufferedImage image, String format) throws IOException {
        var file = new ByteArrayOutputStream();
        ImageIO.write(image, format, file);
        return file.toByteArray();
    }

    static int digest(BufferedImage image) {
        return Arrays.hashCode(image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth()));
    }

    static void show(String name, Callable<Object> step) {
        try {
            System.out.println(name + ": " + step.call());
        } catch (HeadlessException exception) {
            System.out.println(name + ": headless");
        } catch (Throwable thrown) {
            System.out.println(name + " threw " + thrown);
        }
    }
}
