import java.util.Locale;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.ISODateTimeFormat;

/** Joda-Time adds to dates, moves them between zones, and prints and parses them. */
final class WarmJodaTime {
    public static void main(String[] arguments) throws Exception {
        var start = new DateTime(2001, 3, 4, 12, 30, DateTimeZone.forID("Europe/Paris"));
        var york = DateTimeZone.forID("America/New_York");
        var iso = ISODateTimeFormat.dateTime().withOffsetParsed();
        var prose = DateTimeFormat.forPattern("EEE, d MMM yyyy HH:mm").withLocale(Locale.US);
        Warm.measure(() -> {
            long sum = 0;
            for (int step = 0; step < 1500; step++) {
                var time = start.plusDays(5 * step).plusMonths(step % 7).plusMinutes(step).withZone(york);
                sum += iso.parseDateTime(iso.print(time)).getWeekOfWeekyear() + prose.print(time).length() + new Period(start, time).getDays();
            }
            return sum;
        });
    }
}
