package demo;

import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.runtime.Micronaut;

@Controller("/hello")
public class Greeter {
    public static void main(String[] arguments) {
        Micronaut.run(Greeter.class, arguments);
    }

    @Get(value = "/{name}", produces = "text/plain")
    public String greet(String name) {
        return "Hello, " + name;
    }
}
