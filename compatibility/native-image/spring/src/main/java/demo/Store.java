package demo;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.server.context.WebServerPortFileWriter;

/** Keeps products in a database. Once it listens, it writes application.port. */
@SpringBootApplication
public class Store {
    public static void main(String[] arguments) {
        var application = new SpringApplication(Store.class);
        application.addListeners(new WebServerPortFileWriter());
        application.run(arguments);
    }
}
