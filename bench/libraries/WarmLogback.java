import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import java.io.ByteArrayOutputStream;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** Logback formats events into memory. */
final class WarmLogback {
    public static void main(String[] arguments) throws Exception {
        var context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        var encoder = new PatternLayoutEncoder();
        encoder.setContext(context);
        encoder.setPattern("%d{ISO8601} %-5level [%thread] %logger{20} %X{city} - %msg%n%ex{0}");
        encoder.start();
        var log = new ByteArrayOutputStream();
        var appender = new OutputStreamAppender<ILoggingEvent>();
        appender.setContext(context);
        appender.setEncoder(encoder);
        appender.setOutputStream(log);
        appender.start();
        var logger = context.getLogger("com.example.shop.orders.Checkout");
        logger.setLevel(Level.INFO);
        logger.addAppender(appender);
        var orders = Data.orders(2000);
        Warm.measure(() -> {
            log.reset();
            for (var order : orders) {
                MDC.put("city", order.city());
                logger.debug("Checking {}", order);
                logger.info("Order {} of {} has {} items", order.id(), order.customer(), order.items().size());
                if (order.id() % 50 == 0) logger.warn("Payment failed", new IllegalStateException(order.note()));
            }
            return (long) log.size();
        });
    }
}
