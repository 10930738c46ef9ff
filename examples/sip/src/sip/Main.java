package sip;

import java.io.File;
import java.io.IOException;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.PolyglotException;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.SourceSection;

/** Runs Sip programs through the polyglot API. System properties such as `polyglot.engine.TraceCompilation` set options. */
public final class Main {
    /** A stack overflow would fill the screen. */
    private static final int PRINTED_FRAMES = 20;

    private Main() {}

    public static void main(String[] files) {
        if (files.length == 0) {
            System.err.println("usage: sip FILE...");
            System.exit(2);
        }
        try (Context context = Context.newBuilder("sip").allowExperimentalOptions(true).build()) {
            for (String file : files) {
                context.eval(Source.newBuilder("sip", new File(file)).build());
            }
        } catch (IOException error) {
            System.err.println("error: cannot read the program: " + error);
            System.exit(1);
        } catch (PolyglotException error) {
            if (error.isInternalError()) {
                throw error;
            }
            report(error);
            System.exit(1);
        }
    }

    private static void report(PolyglotException error) {
        System.err.println("error: " + error.getMessage());
        if (error.isSyntaxError()) {
            System.err.println("  at " + describe(error.getSourceLocation()));
        }
        int printed = 0;
        for (PolyglotException.StackFrame frame : error.getPolyglotStackTrace()) {
            if (frame.isGuestFrame() && frame.getSourceLocation() != null && printed++ < PRINTED_FRAMES) {
                System.err.println("  in " + frame.getRootName() + " at " + describe(frame.getSourceLocation()));
            }
        }
    }

    private static String describe(SourceSection place) {
        return place.getSource().getName() + ":" + place.getStartLine() + ":" + place.getStartColumn();
    }
}
